#include "modfold/IR/Marks.h"
#include "modfold/IR/Operations.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/TargetParser/Triple.h"
#include <deque>
#include <map>

using namespace llvm;

namespace modfold {

static constexpr StringLiteral ModuleMarker = "modfold.marked";
static constexpr StringLiteral TagNames[] = {
    "modfold.public", "modfold.unmarked", "modfold.secret"};

namespace {

struct Parameter {
  const Shape *Of;
  bool IsEmpty, IsIndirect;
  int64_t ArrayBytes, End;
};

struct Declaration {
  std::vector<Parameter> Parameters;
  const Shape *Result = nullptr;
  /// Whether it builds or destroys virtual bases. One of its versions then
  /// takes their table after `this`.
  bool HasBases = false;

  bool hasMarkedParameter() const {
    return any_of(Parameters,
                  [](const Parameter &Each) { return Each.Of->hasMarks(); });
  }
};

/// The front end wrote the text, so it is taken to be well formed.
struct Parsed {
  const Mark *mark(const json::Value *Text);
  const Shape *shape(const json::Value &Text);

  std::map<std::tuple<std::string, unsigned, unsigned, std::string>, Mark>
      Marks;
  std::deque<Shape> Shapes;
  StringMap<const Shape *> ShapeByText;
  StringMap<Declaration> Declarations;
};

} // namespace

/// A linker runs the plugin on several threads.
static thread_local Parsed Known;

const Mark *Parsed::mark(const json::Value *Text) {
  const json::Object *O = Text->getAsObject();
  if (!O)
    return nullptr;
  Mark New{*O->getBoolean("secret"),
           *O->getBoolean("member"),
           O->getString("name")->str(),
           O->getString("file")->str(),
           unsigned(*O->getInteger("line")),
           unsigned(*O->getInteger("column")),
           unsigned(Marks.size())};
  return &Marks.try_emplace({New.File, New.Line, New.Column, New.Name}, New)
              .first->second;
}

static void overlay(std::vector<Shape::Part> &Parts, Shape::Part New) {
  std::vector<Shape::Part> Kept;
  for (auto [Begin, End, Is] : Parts)
    if (Begin < New.Begin)
      Kept.push_back({Begin, std::min(End, New.Begin), Is});
  Kept.push_back(New);
  for (auto [Begin, End, Is] : Parts)
    if (End > New.End)
      Kept.push_back({std::max(Begin, New.End), End, Is});
  Parts = std::move(Kept);
}

const Shape *Parsed::shape(const json::Value &Text) {
  const json::Object &O = *Text.getAsObject();
  Shape New{*O.getInteger("size"), *O.getBoolean("record"),
            *O.getBoolean("plain"), mark(O.get("mark"))};
  for (const json::Value &Each : *O.getArray("parts")) {
    const json::Object &Part = *Each.getAsObject();
    int64_t At = *Part.getInteger("at"), Size = *Part.getInteger("size");
    // A flexible array member has no size.
    if (Size || At)
      overlay(New.Parts,
              {At, Size ? At + Size : INT64_MAX, mark(Part.get("mark"))});
  }
  for (const json::Value &Each : *O.getArray("links")) {
    const json::Object &Link = *Each.getAsObject();
    New.Links.push_back({*Link.getInteger("at"), *Link.getBoolean("const"),
                         shape(*Link.get("to"))});
  }
  return &Shapes.emplace_back(std::move(New));
}

SmallVector<Shape::Part> Shape::partsIn(int64_t Begin, int64_t End) const {
  SmallVector<Part> Met;
  auto Add = [&](Part Each) {
    if (std::max(Each.Begin, Begin) < std::min(Each.End, End))
      Met.push_back(
          {std::max(Each.Begin, Begin), std::min(Each.End, End), Each.Is});
  };
  bool IsRepeated =
      Whole && (Parts.empty() || any_of(Parts, std::mem_fn(&Part::Is)));
  if (IsRepeated)
    Add({INT64_MIN, 0, Whole});
  for_each(Parts, Add);
  if (IsRepeated)
    Add({Parts.empty() ? Size : std::max(Size, Parts.back().End), INT64_MAX,
         Whole});
  return Met;
}

const Shape::Link *Shape::linkAt(int64_t Offset) const {
  auto Found =
      find_if(Links, [&](const Link &Each) { return Each.At == Offset; });
  return Found == Links.end() ? nullptr : &*Found;
}

bool Shape::hasMarks() const {
  return Whole || any_of(Parts, std::mem_fn(&Part::Is)) ||
         any_of(Links, [](const Link &Each) { return Each.To->hasMarks(); });
}

const Shape &parseShape(StringRef Text) {
  const Shape *&Entry = Known.ShapeByText[Text];
  if (!Entry)
    Entry = Known.shape(cantFail(json::parse(Text)));
  return *Entry;
}

const Shape *shapeOf(const GlobalVariable &Global) {
  return Global.hasAttribute(ShapeAttribute)
             ? &parseShape(
                   Global.getAttribute(ShapeAttribute).getValueAsString())
             : nullptr;
}

static const Declaration &parseDeclaration(StringRef Text) {
  auto [Entry, IsNew] = Known.Declarations.try_emplace(Text);
  json::Value Whole = IsNew ? cantFail(json::parse(Text)) : nullptr;
  if (const json::Object *O = Whole.getAsObject()) {
    Entry->second.Result = Known.shape(*O->get("result"));
    Entry->second.HasBases = *O->getBoolean("bases");
    for (const json::Value &Each : *O->getArray("parameters")) {
      const json::Object &P = *Each.getAsObject();
      Entry->second.Parameters.push_back(
          {Known.shape(*P.get("shape")), *P.getBoolean("empty"),
           *P.getBoolean("indirect"), *P.getInteger("array"),
           *P.getInteger("end")});
    }
  }
  return Entry->second;
}

/// Whether the calling convention gives \p First the address of all of \p Own.
static bool isInMemory(const Parameter &Own, const Argument &First) {
  const Function &F = *First.getParent();
  Triple Machine(F.getParent()->getTargetTriple());
  int64_t Word = F.getDataLayout().getPointerSize();
  if (!First.getType()->isPointerTy())
    return false;
  bool StartsWithPointer = !Own.Of->Parts.empty() && !Own.Of->Parts[0].Is;
  return Own.IsIndirect || First.hasByValAttr() || Own.Of->Size > 2 * Word ||
         (Own.Of->IsPlain && !StartsWithPointer) ||
         (Machine.isOSWindows() && Machine.getArch() == Triple::x86_64 &&
          Own.Of->Size != Word);
}

/// Clang splits a parameter into words, or passes its address, and tells no
/// plugin which. The sizes show it.
static std::optional<Contract> match(const Declaration &Source,
                                     const Function &F, bool PassesEmpty,
                                     bool PassesTable) {
  const DataLayout &DL = F.getDataLayout();
  Contract Matched{{}, Source.Result};
  auto Next = [&]() -> const Argument * {
    for (; Matched.Arguments.size() < F.arg_size(); Matched.Arguments.push_back(
             {nullptr, 0, Shape::Link{0, false, Source.Result}}))
      if (Argument *Own = F.getArg(Matched.Arguments.size());
          !Own->hasStructRetAttr())
        return Own;
    return nullptr;
  };
  bool Fits = Source.Result;
  auto Skip = [&](bool IsPointer) {
    Fits &= Next() && Next()->getType()->isPointerTy() == IsPointer;
    Matched.Arguments.emplace_back();
  };
  for (const Parameter &Each : Source.Parameters) {
    if (Each.IsEmpty && !Each.IsIndirect) {
      if (PassesEmpty)
        Skip(/*IsPointer=*/false);
      continue;
    }
    if (Fits && Next() && isInMemory(Each, *Next())) {
      Matched.Arguments.push_back({nullptr, 0, Shape::Link{0, true, Each.Of}});
      continue;
    }
    for (int64_t Offset = 0;
         Fits && Offset < std::min(Each.Of->Size, Each.End);) {
      const Argument *Own = Next();
      Fits = Own;
      if (!Fits)
        break;
      Contract::Piece &Piece = Matched.Arguments.emplace_back();
      Piece = {Each.Of, Offset, std::nullopt, Each.ArrayBytes};
      if (const Shape::Link *Link = Each.Of->linkAt(Offset))
        Piece.Pointee = *Link;
      Offset += int64_t(
          alignTo(DL.getTypeAllocSize(Own->getType()), DL.getPointerSize()));
    }
    if (std::exchange(PassesTable, false))
      Skip(/*IsPointer=*/true);
  }
  return Fits && !Next() ? std::optional(Matched) : std::nullopt;
}

Contract contractOf(const Function &F) {
  if (!F.hasFnAttribute(ContractAttribute))
    return {};
  const Declaration &Source =
      parseDeclaration(F.getFnAttribute(ContractAttribute).getValueAsString());
  for (unsigned PassesTable : seq(1U + Source.HasBases))
    for (bool PassesEmpty : {false, true})
      if (std::optional<Contract> Matched =
              match(Source, F, PassesEmpty, PassesTable))
        return *Matched;
  return {{}, Source.Result, /*IsLost=*/Source.hasMarkedParameter()};
}

bool hasMarks(StringRef ContractText) {
  const Declaration &Source = parseDeclaration(ContractText);
  return (Source.Result && Source.Result->hasMarks()) ||
         Source.hasMarkedParameter();
}

bool hasMarks(const Module &M) { return M.getNamedMetadata(ModuleMarker); }

void setHasMarks(Module &M, bool Has) {
  NamedMDNode *Marker = M.getOrInsertNamedMetadata(ModuleMarker);
  if (!Has)
    Marker->eraseFromParent();
}

void describeMemory(IRBuilderBase &B, Value *Pointer, StringRef ShapeText) {
  CallInst *Call =
      createPseudoCall(B, "memory " + ShapeText, B.getVoidTy(), Pointer);
  // An effect keeps it alive.
  Call->getCalledFunction()->setMemoryEffects(
      MemoryEffects::inaccessibleMemOnly());
  Call->setCannotMerge();
}

const Shape *describedMemory(const Value *Call) {
  StringRef Name = pseudoCallName(Call);
  return Name.consume_front("memory ") ? &parseShape(Name) : nullptr;
}

CallInst *createMarked(IRBuilderBase &B, Value *V, StringRef ShapeText) {
  std::string Name;
  raw_string_ostream(Name) << "marked " << *V->getType() << "|" << ShapeText;
  return createPseudoCall(B, Name, V->getType(), V);
}

const Mark *markOfValue(const Value *V) {
  StringRef Name = pseudoCallName(V);
  return Name.starts_with("marked ") ? parseShape(Name.split('|').second).Whole
                                     : nullptr;
}

bool isDeclassification(const Value *V) {
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && Call->getCalledOperand()->getName() == DeclassifierName;
}

void setTag(Instruction &Reader, Tag Is) {
  LLVMContext &Context = Reader.getContext();
  Metadata *Domain = MDNode::get(Context, MDString::get(Context, "modfold"));
  Metadata *Name = MDString::get(Context, TagNames[unsigned(Is)]);
  Metadata *Scope = MDNode::get(Context, {Name, Domain, Name});
  Reader.setMetadata(
      LLVMContext::MD_noalias,
      MDNode::concatenate(Reader.getMetadata(LLVMContext::MD_noalias),
                          MDNode::get(Context, Scope)));
}

std::optional<Tag> tagOf(const Instruction &Reader) {
  if (MDNode *Scopes = Reader.getMetadata(LLVMContext::MD_noalias))
    for (const MDOperand &Scope : Scopes->operands())
      for (auto [Index, Name] : enumerate(TagNames))
        if (cast<MDNode>(Scope)->getOperand(0).equalsStr(Name))
          return Tag(Index);
  return std::nullopt;
}

} // namespace modfold
