#include "modfold/Prepare/Secrets/Marks.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Operations.h"
#include "modfold/Prepare/Annotations.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Mangler.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// \p Pointer again, as a value of its own that LLVM's first passes do not
/// fold. It is a member of type \p Ty, \p Distance bytes into a struct.
static Value *alias(IRBuilderBase &B, Value *Pointer, Type *Ty,
                    unsigned Distance) {
  auto *Struct = StructType::get(
      B.getContext(), {ArrayType::get(B.getInt8Ty(), Distance), Ty}, true);
  Value *Before = B.Insert(GetElementPtrInst::Create(
      B.getInt8Ty(), Pointer,
      ConstantInt::getSigned(B.getInt32Ty(), -int64_t(Distance))));
  return B.Insert(GetElementPtrInst::Create(Struct, Before,
                                            {B.getInt32(0), B.getInt32(1)}));
}

/// The pointer that \p I is an alias of, or null.
static Value *aliased(Instruction &I) {
  auto *GEP = dyn_cast<GetElementPtrInst>(&I);
  auto *Before =
      GEP ? dyn_cast<GEPOperator>(GEP->getPointerOperand()) : nullptr;
  APInt Sum(I.getDataLayout().getIndexSizeInBits(0), 0);
  return Before && !Before->isInBounds() && !GEP->getAddressSpace() &&
                 Before->accumulateConstantOffset(I.getDataLayout(), Sum) &&
                 GEP->accumulateConstantOffset(I.getDataLayout(), Sum) &&
                 Sum.isZero()
             ? Before->getPointerOperand()
             : nullptr;
}

static std::string textOf(const Mark &Is) {
  return formatv("{0}", json::Value(json::Object{
                            {"size", 0},
                            {"record", false},
                            {"plain", false},
                            {"parts", json::Array()},
                            {"links", json::Array()},
                            {"mark", json::Object{{"secret", Is.IsSecret},
                                                  {"member", Is.IsMember},
                                                  {"name", Is.Name},
                                                  {"file", Is.File},
                                                  {"line", Is.Line},
                                                  {"column", Is.Column}}}}));
}

static Value *underMark(IRBuilderBase &B, Value *V, const Mark &Is) {
  if (!V->getType()->isPointerTy())
    return createMarked(B, V, textOf(Is));
  Value *Own = alias(B, V, ArrayType::get(B.getInt8Ty(), 0), 2 + Is.Number);
  describeMemory(B, Own, textOf(Is));
  return Own;
}

static void markVariable(CallInst &Note, Value *Home, StringRef Text) {
  const Mark *Is = parseShape(Text).Whole;
  auto *Slot = dyn_cast<AllocaInst>(Home);
  IRBuilder<> B(&Note);
  Note.setArgOperand(0, PoisonValue::get(Home->getType()));
  if (!Slot || !Is || !isAllocaPromotable(Slot) ||
      !Slot->getAllocatedType()->isIntOrPtrTy())
    return describeMemory(B, Home, Text);
  for (User *U : Slot->users()) {
    auto *Store = dyn_cast<StoreInst>(U);
    // LLVM must still see how a public counter steps.
    if (!Store ||
        (!Is->IsSecret &&
         match(Store->getValueOperand(),
               m_CombineOr(m_Constant(),
                           m_Add(m_Load(m_Specific(Slot)), m_Constant())))))
      continue;
    B.SetInsertPoint(Store);
    Store->setOperand(0, underMark(B, Store->getValueOperand(), *Is));
  }
}

static void readNotes(Function &F) {
  SmallVector<std::pair<CallInst *, StringRef>> Shapes;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    StringRef Text;
    if (!match(&I, m_CombineOr(m_Intrinsic<Intrinsic::var_annotation>(),
                               m_Intrinsic<Intrinsic::ptr_annotation>())) ||
        !getConstantStringInfo(I.getOperand(1), Text))
      continue;
    if (Text.consume_front(ShapeNote)) {
      Shapes.emplace_back(cast<CallInst>(&I), Text.ltrim());
    } else if (Text == SecretNote || Text == PublicNote) {
      if (!I.use_empty())
        I.replaceAllUsesWith(I.getOperand(0));
      I.eraseFromParent();
    }
  }
  for (auto [Note, Text] : Shapes) {
    IRBuilder<> B(Note);
    if (Note->getType()->isVoidTy())
      markVariable(*Note, Note->getOperand(0), Text);
    else
      Note->replaceAllUsesWith(
          underMark(B, Note->getOperand(0), *parseShape(Text).Whole));
    Note->eraseFromParent();
  }
}

/// LLVM would fold the address of a struct's first member, and with it would go
/// the knowledge of where an index must stop.
static void keepFirstMembers(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *GEP = dyn_cast<GetElementPtrInst>(&I);
    if (!GEP || !GEP->getSourceElementType()->isStructTy() ||
        !GEP->hasAllZeroIndices() || all_of(GEP->uses(), [](Use &U) {
          return getLoadStorePointerOperand(U.getUser()) == U;
        }))
      continue;
    IRBuilder<> B(GEP);
    GEP->replaceAllUsesWith(
        alias(B, GEP->getPointerOperand(), GEP->getResultElementType(), 1));
    GEP->eraseFromParent();
  }
}

static void applyContract(Function &F, Diagnostics &Report) {
  Contract Terms = contractOf(F);
  if (Terms.IsLost)
    Report.error(F.getContext(),
                 "the marks on the parameters of '" + sourceNameOf(F) +
                     "' cannot be matched to its calling convention; pass its "
                     "secrets by pointer");
  if (F.isDeclaration() || F.hasFnAttribute(Attribute::Naked))
    return;
  IRBuilder<> B(&F.getEntryBlock(),
                F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (auto [Parameter, Piece] : zip(F.args(), Terms.Arguments)) {
    const Shape *Layout = Piece.Pointee ? Piece.Pointee->To : Piece.Of;
    // The members of a struct in registers may have marks of their own.
    if (!Layout || !Layout->Whole ||
        (!Piece.Pointee && any_of(Layout->Parts, [&](const Shape::Part &Each) {
          return Each.Is != Layout->Whole;
        })))
      continue;
    SmallVector<Use *> Uses(make_pointer_range(Parameter.uses()));
    Value *Marked = underMark(B, &Parameter, *Layout->Whole);
    for (Use *U : Uses)
      U->set(Marked);
  }
  const Shape *Result = Terms.Result;
  if (!Result || !Result->Whole || F.getReturnType()->isVoidTy() ||
      hasMustTailCall(F) || (Result->IsRecord && Result->Parts.size() > 1))
    return;
  for (ReturnInst *Return : returnsOf(F)) {
    B.SetInsertPoint(Return);
    Return->setOperand(0, underMark(B, Return->getOperand(0), *Result->Whole));
  }
}

/// LLVM's first passes would give a read the value of the write before it, and
/// with that would go the mark of the memory.
static void keepReads(Function &F) {
  SmallPtrSet<const Value *, 4> Described;
  for (Instruction &I : instructions(F))
    // Each access to a member has a call of its own already.
    if (const Shape *Layout = describedMemory(&I); Layout && Layout->Whole &&
                                                   Layout->Whole->IsSecret &&
                                                   !Layout->Whole->IsMember)
      Described.insert(I.getOperand(0));
  for (StoreInst *Store : instructionsOf<StoreInst>(F)) {
    const Value *Object = getUnderlyingObject(Store->getPointerOperand(), 0);
    const auto *Global = dyn_cast<GlobalVariable>(Object);
    if (Global                    ? shapeOf(*Global) != nullptr
        : isa<AllocaInst>(Object) ? Described.contains(Object)
                                  : !Described.empty()) {
      IRBuilder<> B(Store->getNextNode());
      describeMemory(B, ConstantPointerNull::get(B.getPtrTy()), textOf(Mark{}));
    }
  }
}

static bool holdsSecrets(const Shape &Layout) {
  return any_of(Layout.Parts,
                [](const Shape::Part &Each) {
                  return Each.Is && Each.Is->IsSecret;
                }) ||
         (Layout.Whole && Layout.Whole->IsSecret) ||
         any_of(Layout.Links,
                [](const Shape::Link &Each) { return holdsSecrets(*Each.To); });
}

/// Returns whether the front end has run.
static bool readGlobalNotes(Module &M) {
  json::Value Externals = nullptr;
  Function *Carrier = nullptr;
  takeAnnotations(M, [&](Value &On, StringRef Text) {
    auto [Kind, Rest] = Text.split(' ');
    if (Kind == FileNote) {
      Carrier = cast<Function>(&On);
      if (!Rest.empty())
        Externals = cantFail(json::parse(Rest));
    } else if (auto *F = dyn_cast<Function>(&On);
               F && Kind == ContractNote && Rest != "null") {
      // An alias has a declaration of its own, which may have no marks.
      if (!F->hasFnAttribute(ContractAttribute) || hasMarks(Rest))
        F->addFnAttr(ContractAttribute, Rest);
    } else if (auto *Global = dyn_cast<GlobalVariable>(&On);
               Global && Kind == ShapeNote) {
      Global->addAttribute(ShapeAttribute, Rest);
    }
    return is_contained(
        {FileNote, ContractNote, ShapeNote, SecretNote, PublicNote}, Kind);
  });
  if (Carrier) {
    // Within extern "C", Clang gives it an alias.
    GlobalAlias *Alias = M.getNamedAlias(CarrierName);
    removeFromUsedLists(
        M, [&](Constant *C) { return C == Carrier || C == Alias; });
    if (Alias)
      Alias->eraseFromParent();
    Carrier->removeDeadConstantUsers();
    Carrier->eraseFromParent();
  }
  json::Object *Shapes = Externals.getAsObject();
  SmallVector<GlobalValue *> Kept;
  for (GlobalVariable &Global : M.globals()) {
    SmallString<64> Name;
    Mangler().getNameWithPrefix(Name, &Global, false);
    if (json::Value *Text = Shapes ? Shapes->get(Name) : nullptr)
      Global.addAttribute(ShapeAttribute, formatv("{0}", *Text).str());
    // LLVM must neither fold a secret nor split its variable.
    if (shapeOf(Global) && holdsSecrets(*shapeOf(Global)) &&
        !Global.isDeclaration()) {
      Global.setExternallyInitialized(true);
      Kept.push_back(&Global);
    }
  }
  if (!Kept.empty())
    appendToCompilerUsed(M, Kept);
  return Shapes;
}

/// The marks are followed before LLVM has taken these two steps.
static void spellPlainly(Module &M) {
  // As in static const char *digits = "0123456789abcdef".
  for (GlobalVariable &Global : M.globals())
    if (Global.hasLocalLinkage() && Global.hasDefinitiveInitializer() &&
        !shapeOf(Global) && Global.getValueType()->isPointerTy() &&
        all_of(Global.users(), [&](User *U) {
          return isa<LoadInst>(U) && cast<LoadInst>(U)->isSimple() &&
                 U->getType() == Global.getValueType();
        }))
      for (User *Load : Global.users())
        Load->replaceAllUsesWith(Global.getInitializer());
  // C++ libraries declare the last of several overloads with an ellipsis that
  // it never reads.
  for (Function &F : M)
    if (F.isVarArg() && F.hasLinkOnceODRLinkage() && !inspectsFrame(F) &&
        isInlineViable(F).isSuccess() &&
        none_of(instructionsOf<CallBase>(F),
                std::mem_fn(&CallBase::isInlineAsm)))
      for (CallBase *Call : callsOf(F))
        if (InlineFunctionInfo Info;
            environmentOf(F) == environmentOf(*Call->getFunction()))
          InlineFunction(*Call, Info);
}

bool readMarks(Module &M, Diagnostics &Report) {
  if (none_of(M, [](Function &F) { return F.getName().contains(CarrierName); }))
    return false;
  if (!readGlobalNotes(M)) {
    Report.error(M.getContext(),
                 "the marks of modfold.h need the plugin's front end; add "
                 "-fplugin with the same path");
    // The header's own error would only say less.
    M.setModuleInlineAsm("");
    return true;
  }
  setHasMarks(M, true);
  // Whatever was stored there must be loaded again.
  if (Function *Declassifier = M.getFunction(DeclassifierName)) {
    Declassifier->setMemoryEffects(MemoryEffects::argMemOnly());
    Declassifier->setWillReturn();
    Declassifier->setNoSync();
    Declassifier->setDoesNotFreeMemory();
    Declassifier->addFnAttr(Attribute::NoMerge);
  }
  bypassAliases(M);
  for (Function *F : to_vector(make_pointer_range(M))) {
    keepFirstMembers(*F);
    readNotes(*F);
    applyContract(*F, Report);
    keepReads(*F);
  }
  spellPlainly(M);
  return true;
}

static void tagReads(Function &F, ArrayRef<Context *> Contexts) {
  for (Instruction &I : instructions(F)) {
    std::optional<Level> Highest;
    bool IsPromoted = true;
    for (const Context *Each : Contexts)
      if (auto Found = Each->Reads.find(&I); Found != Each->Reads.end()) {
        Highest = std::max(Highest.value_or(Level::Public), Found->second.Is);
        IsPromoted &= Each->Promoted.contains(&I);
      }
    if (Highest && (Highest != Level::Secret || IsPromoted))
      setTag(I, Highest == Level::Public     ? Tag::Public
                : Highest == Level::Unmarked ? Tag::Unmarked
                                             : Tag::Secret);
  }
}

/// LLVM takes a local array apart, so its mark must pass to what is put in it.
static void markWrites(ArrayRef<Context *> Contexts, Instruction &I) {
  if (Contexts.empty() || !all_of(Contexts, [&](Context *Each) {
        return Each->Classified.contains(&I);
      }))
    return;
  IRBuilder<> B(&I);
  if (isa<StoreInst>(I))
    I.setOperand(0, createMarked(B, I.getOperand(0),
                                 textOf(*Contexts[0]->Classified.at(&I))));
  else if (isa<MemTransferInst>(I))
    setTag(I, Tag::Secret);
}

void retireMarks(Module &M, const Secrets &Marks) {
  FunctionSet Entries;
  for (const Context *Entry : Marks.entries()) {
    Entries.insert(Entry->F);
    if (Entry->Holds)
      Entry->F->addFnAttr(HoldsAttribute, textOf(*Entry->Holds));
  }
  SmallVector<std::pair<Instruction *, bool>> Retired;
  for (Function &F : M) {
    ArrayRef<Context *> Contexts = Marks.contextsOf(F);
    tagReads(F, Contexts);
    // LLVM may change its parameters.
    if (isFollowed(F) && !Entries.contains(&F))
      F.removeFnAttr(ContractAttribute);
    for (Instruction &I : instructions(F)) {
      // Nothing else would show that this unmarked data has become a secret.
      bool Stays =
          markOfValue(&I) && markOfValue(&I)->IsSecret &&
          any_of(Contexts, [&](const Context *Each) {
            return Each->Values.lookup(I.getOperand(0)).Is == Level::Unmarked;
          });
      if (describedMemory(&I) || (markOfValue(&I) && !Stays) || aliased(I))
        Retired.emplace_back(&I, isa<GetElementPtrInst>(I));
      markWrites(Contexts, I);
    }
  }
  for (auto [I, IsAlias] : Retired) {
    Value *Same = IsAlias ? aliased(*I) : I->getOperand(0);
    if (Same && !I->use_empty())
      I->replaceAllUsesWith(Same);
  }
  SmallVector<WeakTrackingVH> Unused;
  for (auto [I, IsAlias] : Retired)
    if (IsAlias)
      Unused.emplace_back(I);
    else
      I->eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  for (GlobalVariable &Global : M.globals())
    if (shapeOf(Global) && Global.isConstant() &&
        !holdsSecrets(*shapeOf(Global)))
      Global.setAttributes(Global.getAttributes().removeAttribute(
          M.getContext(), ShapeAttribute));
  eraseUnusedPseudoIntrinsics(M);
}

} // namespace modfold
