// What a callee sees of its caller's memory. Calls that give it the same view
// share one run.

#include "modfold/Analysis/Secrets/Interpreter.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold::secrets {

unsigned Scene::add(const Object &New, const Contents &Initial) {
  assert(Now.size() == Objects.size() && "each object has contents");
  Objects.push_back(New);
  Now.push_back(Initial);
  return Objects.size() - 1;
}

Contents Scene::promised(const Shape *Layout) {
  auto Promise = [](const Mark *Is) {
    return Is ? Fact::secret(Is->IsSecret ? Is : nullptr) : Fact::unmarked();
  };
  // One object stands for all that the pointers with no link lead to.
  Fact Anywhere;
  if (!Layout || !Layout->IsPlain) {
    Fact Held = Promise(Layout ? Layout->Whole : nullptr);
    Anywhere = Fact::pointingAt({unsigned(Objects.size()), {}, Span::any()});
    Held.To = Anywhere.To;
    add({}, Contents(Held));
  }
  Fact Rest = Fact::unmarked();
  Rest.To = Anywhere.To;
  if (!Layout)
    return Contents(Rest);
  SmallVector<Fact> Linked;
  for (const Shape::Link &Each : Layout->Links) {
    // The same may be linked twice, as by the two ends of a vector.
    auto First = find_if(Layout->Links, [&](const Shape::Link &Other) {
      return Other.To->Whole == Each.To->Whole;
    });
    Linked.push_back(&*First != &Each && Each.To->IsPlain && First->To->IsPlain
                         ? Fact(Linked[First - Layout->Links.begin()])
                         : Fact::pointingAt({addOutside(Each.To, false)}));
    Rest.join(Linked.back());
  }
  Contents Whole(Rest);
  for (const auto &[Begin, End, Is] : Layout->partsIn(-Far, Far)) {
    Fact Held = Is ? Promise(Is) : Anywhere;
    if (Begin < 0 || Begin >= Layout->Size)
      Held.To = Rest.To;
    Whole.write({Begin, End}, Held, /*Replaces=*/true);
  }
  for (auto [Link, Address] : zip_equal(Layout->Links, Linked))
    Whole.write({Link.At, Layout->partsIn(Link.At, Far).front().End}, Address,
                /*Replaces=*/true);
  return Whole;
}

unsigned Scene::addOutside(const Shape *Layout, bool IsSingle) {
  Contents Initial = promised(Layout);
  return add({Layout, Far, IsSingle}, Initial);
}

SetVector<unsigned> Scene::reachedFrom(ArrayRef<unsigned> Start) const {
  SetVector<unsigned> Reached(Start.begin(), Start.end());
  for (unsigned Next = 0; Next < Reached.size(); ++Next)
    for (const Contents::Run &Each : Now[Reached[Next]].runs())
      for (const Pointer &P : Each.Is.To)
        Reached.insert(P.Object);
  return Reached;
}

const Mark *Scene::secretIn(ArrayRef<unsigned> Start) const {
  for (unsigned Index : reachedFrom(Start))
    for (const Contents::Run &Each : Now[Index].runs())
      if (Each.Is.Secret)
        return Each.Is.Secret;
  return nullptr;
}

bool isPlainConstant(const GlobalVariable &Global) {
  return Global.isConstant() && !shapeOf(Global) && Global.hasInitializer() &&
         !Global.getInitializer()->needsRelocation();
}

void addGlobals(const Constant &C, SetVector<const GlobalVariable *> &Into) {
  if (const auto *Global = dyn_cast<GlobalVariable>(&C)) {
    if (!isPlainConstant(*Global))
      Into.insert(Global);
  } else if (!isa<Function, BlockAddress>(C)) {
    for (const Value *Part : C.operand_values())
      addGlobals(*cast<Constant>(Part), Into);
  }
}

ArrayRef<const GlobalVariable *> Engine::globalsOf(Function &F) {
  auto [Entry, IsNew] = Globals.try_emplace(&F);
  if (!IsNew)
    return Entry->second;
  SetVector<const GlobalVariable *> Named;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operand_values())
      if (auto *Callee = dyn_cast<Function>(Operand))
        for (const GlobalVariable *Each : globalsOf(*Callee))
          Named.insert(Each);
      else if (auto *C = dyn_cast<Constant>(Operand))
        addGlobals(*C, Named);
  Entry->second.assign(Named.begin(), Named.end());
  return Entry->second;
}

void Engine::expect(const GlobalVariable &Global, const Contents &Left) {
  Contents Hidden = Left.transformed(
      [](const Fact &Held) { return Fact::secret(Held.Secret); });
  if (any_of(Hidden.runs(),
             [](const Contents::Run &Each) { return Each.Is.Secret; }))
    HasNews |= LeftByOthers.try_emplace(&Global).first->second.join(Hidden);
}

void Engine::expect(FunctionType *Callee, const Mark *Given) {
  HasNews |= Given && GivenByOthers.try_emplace(Callee, Given).second;
}

bool Engine::startAgain() {
  if (HasNews)
    Outcomes.clear();
  return std::exchange(HasNews, false);
}

Outline &Engine::outlineOf(Function &F) {
  return Outlines.try_emplace(&F, F).first->second;
}

namespace {

struct Key : std::vector<int64_t> {
  void add(const void *Address) { push_back(intptr_t(Address)); }
  void add(const Span &S) { insert(end(), {S.Lo, S.Hi, S.Stride}); }
  void add(const Fact &F) {
    add(F.Secret);
    insert(end(), {int64_t(F.Bytes), F.IsUnmarked, F.IsDeclassified, F.OddBits,
                   int64_t(F.To.size())});
    for (const Pointer &P : F.To) {
      insert(end(), {P.Object, P.Room, P.IsMember});
      add(P.Member);
      add(P.Inner);
      add(P.View);
    }
  }
};

} // namespace

const Outcome &Engine::call(Function &F, const Scene &Caller,
                            ArrayRef<Fact> Arguments, ArrayRef<Span> Numbers,
                            SetVector<unsigned> &Given) {
  SmallVector<unsigned> Start = {0};
  for (const Fact &Each : Arguments)
    for (const Pointer &P : Each.To)
      Start.push_back(P.Object);
  if (ArrayRef<const GlobalVariable *> Named = globalsOf(F); !Named.empty()) {
    SmallPtrSet<const GlobalVariable *, 8> Wanted(Named.begin(), Named.end());
    for (auto [Index, Each] : enumerate(Caller.Objects))
      if (Wanted.contains(Each.Global))
        Start.push_back(Index);
  }
  Given = Caller.reachedFrom(Start);
  SmallDenseMap<unsigned, unsigned> Numbering;
  for (auto [Theirs, Ours] : enumerate(Given))
    Numbering[Ours] = Theirs;
  auto Number = [&](unsigned Ours) { return Numbering.at(Ours); };

  Key Pattern;
  Pattern.add(&F);
  Scene View;
  for (unsigned Ours : drop_begin(Given)) {
    const Object &Each = Caller.Objects[Ours];
    View.add(Each, renumbered(Caller.Now[Ours], Number));
    Pattern.add(Each.Layout);
    Pattern.add(Each.Global);
    Pattern.insert(Pattern.end(), {Each.Size, Each.IsSingle});
    for (const Contents::Run &Run : View.Now.back().runs()) {
      Pattern.push_back(Run.End);
      Pattern.add(Run.Is);
    }
  }
  SmallVector<Fact> Parameters;
  for (auto [Argument, Value] : zip_equal(Arguments, Numbers)) {
    Pattern.add(Parameters.emplace_back(renumbered(Argument, Number)));
    Pattern.add(Value);
  }
  if (auto Found = Outcomes.find(Pattern); Found != Outcomes.end())
    return Found->second;
  Context &Findings = Storage.emplace_back(F);
  Outcome New =
      Interpreter(*this, Findings, std::move(View), Numbers).run(Parameters);
  return Outcomes.try_emplace(std::move(Pattern), std::move(New)).first->second;
}

} // namespace modfold::secrets
