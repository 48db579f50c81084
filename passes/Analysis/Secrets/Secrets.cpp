// Runs each function that can be called from outside. A global variable keeps
// what any of them leaves in it, so they all run until those settle.

#include "modfold/Analysis/Secrets/Secrets.h"
#include "modfold/Analysis/Secrets/Interpreter.h"
#include "modfold/IR/Functions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace modfold::secrets;

namespace modfold {

static bool isEntry(const Function &F) {
  return !F.isDeclaration() && (isCalledFromOutside(F) || !isFollowed(F));
}

/// The global variables, and then two objects for all that they come to point
/// to: one with no secret, and one with.
static Scene worldOf(Module &M) {
  Scene World;
  DenseMap<const GlobalVariable *, unsigned> Numbers;
  for (GlobalVariable &Global : M.globals())
    if (!isPlainConstant(Global) && !Global.getName().starts_with("llvm.")) {
      Type *Ty = Global.getValueType();
      // A declared array may have no length.
      int64_t Size = Ty->isSized() && !Global.isDeclaration()
                         ? int64_t(M.getDataLayout().getTypeAllocSize(Ty))
                         : Far;
      Numbers[&Global] =
          World.add({shapeOf(Global), Size, /*IsSingle=*/true, &Global});
    }
  for (GlobalVariable &Global : M.globals()) {
    unsigned Own = Numbers.lookup(&Global);
    if (!Own)
      continue;
    bool IsKnown = Global.hasDefinitiveInitializer() &&
                   (Global.isConstant() || Global.hasLocalLinkage());
    Contents Initial = IsKnown && !shapeOf(Global)
                           ? Contents()
                           : World.promised(shapeOf(Global));
    SetVector<const GlobalVariable *> Named;
    if (Global.hasInitializer() && Global.getInitializer()->needsRelocation()) {
      addGlobals(*Global.getInitializer(), Named);
      Initial.join(Contents(Fact::pointingAt({})));
    }
    for (const GlobalVariable *Each : Named)
      Initial.join(
          Contents(Fact::pointingAt({Numbers.at(Each), {}, Span::any()})));
    World.Now[Own] = Initial;
  }
  for (unsigned Own : {World.Objects.size(), World.Objects.size() + 1})
    World.add({},
              Contents({nullptr, 0, true, false, {{Own, {}, Span::any()}}}));
  return World;
}

static Fact argumentFor(const Argument &Parameter, const Contract::Piece &Piece,
                        Scene &Into) {
  if (Parameter.getType()->isPointerTy())
    return Fact::pointingAt({Into.addOutside(
        Piece.Pointee ? Piece.Pointee->To : nullptr, /*IsSingle=*/true)});
  if (!Piece.Of)
    return Fact::unmarked();
  auto Size = int64_t(Parameter.getParent()->getDataLayout().getTypeStoreSize(
      Parameter.getType()));
  Fact Whole;
  for (const auto &[Begin, End, Is] : Into.promised(Piece.Of).runsIn(
           {Piece.Offset, std::min(Piece.Offset + Size, Piece.Of->Size)}))
    Whole.join(
        Is.withBytes(bytesBetween(Begin - Piece.Offset, End - Piece.Offset)));
  return Whole;
}

/// Returns the context, and sets \p Changed if \p World has.
static Context *enter(Function &F, Engine &Shared, Scene &World,
                      bool &Changed) {
  Scene Outside = World;
  Contract Terms = contractOf(F);
  Terms.Arguments.resize(F.arg_size());
  SmallVector<Fact> Arguments;
  for (auto [Parameter, Piece] : zip_equal(F.args(), Terms.Arguments))
    Arguments.push_back(argumentFor(Parameter, Piece, Outside));
  SetVector<unsigned> Given;
  const Outcome &After =
      Shared.call(F, Outside, Arguments,
                  SmallVector<Span>(F.arg_size(), Span::any()), Given);

  unsigned Count = World.Objects.size();
  bool IsCallback = F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                                      /*IgnoreAssumeLikeCalls=*/true,
                                      /*IgnoreLLVMUsed=*/true);
  for (const std::optional<State> &Exit : {After.Returned, After.Thrown}) {
    if (!Exit)
      continue;
    Scene Left{After.Objects, *Exit};
    auto Keep = [&](const Fact &Held) {
      Fact Kept = Held.number();
      for (const Pointer &P : Held.To) {
        if (P.Object < Given.size() && Given[P.Object] < Count) {
          Pointer Same = P;
          Same.Object = Given[P.Object];
          Kept.join(Fact::pointingAt(Same));
          continue;
        }
        const Mark *Secret = Left.secretIn(P.Object);
        unsigned Stand = Count - (Secret ? 1 : 2);
        Changed |= World.Now[Stand].join(Contents(Fact::secret(Secret)));
        Kept.join(Fact::pointingAt({Stand, {}, Span::any()}));
      }
      return Kept;
    };
    for (auto [Theirs, Ours] : enumerate(Given))
      if (Ours && Ours < Count) {
        Contents Kept = (*Exit)[Theirs].transformed(Keep);
        Changed |= World.Now[Ours].join(Kept, /*Widens=*/true);
        if (const GlobalVariable *Global = World.Objects[Ours].Global;
            Global && IsCallback)
          Shared.expect(*Global, Kept);
      }
    for (const Pointer &P : After.Result.To)
      if (IsCallback)
        Shared.expect(F.getFunctionType(), Left.secretIn(P.Object));
  }
  if (IsCallback)
    Shared.expect(F.getFunctionType(), After.Result.Secret);
  if (F.hasFnAttribute(HoldsAttribute) && !After.Findings->Holds)
    After.Findings->Holds =
        parseShape(F.getFnAttribute(HoldsAttribute).getValueAsString()).Whole;
  After.Findings->MeetsMark |=
      any_of(Terms.Arguments, [](const Contract::Piece &Each) {
        return (Each.Of && Each.Of->hasMarks()) ||
               (Each.Pointee && Each.Pointee->To->hasMarks());
      });
  return After.Findings;
}

void Secrets::collect(Context &C) {
  for (auto [Site, Callee] : C.Callees)
    if (!Callee->Site && !is_contained(contextsOf(*Callee->F), Callee)) {
      Callee->Caller = &C;
      Callee->Site = Site;
      collect(*Callee);
    }
  Live.push_back(&C);
  ByFunction[C.F].push_back(&C);
  for (const auto &[V, Own] : C.Values)
    if (Taint &Highest = Joined.try_emplace(V, Own).first->second;
        Highest.Is < Own.Is)
      Highest = Own;
}

Secrets::Secrets(Module &M, bool IsSource) : IsSource(IsSource) {
  Engine Shared(Storage, IsSource);
  Scene World = worldOf(M);
  for (auto [Each, Promised] : zip_equal(World.Objects, World.Now))
    if (Each.Global && Each.Global->isDeclaration() &&
        !Each.Global->isConstant())
      Shared.expect(*Each.Global, Promised);
  for (bool Changed = true; std::exchange(Changed, false);) {
    Entries.clear();
    for (Function &F : M)
      if (isEntry(F))
        Entries.push_back(enter(F, Shared, World, Changed));
    Changed |= Shared.startAgain();
  }
  for (Context *Entry : Entries)
    if (!is_contained(contextsOf(*Entry->F), Entry))
      collect(*Entry);
}

Taint Secrets::of(const Value *V) const {
  auto Found = Joined.find(V);
  return Found != Joined.end() ? Found->second
         : isa<Constant>(V)    ? Taint()
                               : Taint{Level::Unmarked};
}

ArrayRef<Context *> Secrets::contextsOf(const Function &F) const {
  auto Found = ByFunction.find(&F);
  return Found == ByFunction.end() ? ArrayRef<Context *>() : Found->second;
}

const Mark *Secrets::heldBy(const Function &F) const {
  for (const Context *Each : contextsOf(F))
    if (Each->Holds)
      return Each->Holds;
  return nullptr;
}

} // namespace modfold
