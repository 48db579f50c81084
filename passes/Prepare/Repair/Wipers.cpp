#include "modfold/Prepare/Repair/Wipers.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace modfold {

namespace {

class WiperSearch {
public:
  WiperSearch(Module &M, const Secrecy &Levels);

  /// Goes from each of \p Wipes to the calls that stand for it.
  void follow(ArrayRef<CallBase *> Wipes);
  /// The depth of an indirect call is not known, so its target wipes for
  /// itself.
  void addIndirectCallees();

  FunctionSet Wipers;

private:
  /// Whether \p F has field values in a frame of its own.
  bool holds(Function *F) const {
    return Holders.contains(F) &&
           (!F->hasFnAttribute(Attribute::AlwaysInline) ||
            isCalledFromOutside(*F));
  }
  bool hasMoreToWipe(CallBase &Wipe) const;

  /// Those with field values, and the same with their callers.
  FunctionSet Handlers, Holders;
};

} // namespace

WiperSearch::WiperSearch(Module &M, const Secrecy &Levels) {
  for (Function &F : M)
    if (any_of(instructions(F),
               [&](Instruction &I) { return Levels.of(&I) >= Level::Field; }))
      Handlers.insert(&F);
  Holders = Handlers;
  addCallers(Holders);
}

template <typename Kind> static bool isGiven(CallBase &Call) {
  return any_of(Call.args(), [](Value *V) {
    return V->getType()->isPointerTy() && isa<Kind>(getUnderlyingObject(V, 0));
  });
}

/// For a call that has wiped its own stack, and one of its caller's variables.
bool WiperSearch::hasMoreToWipe(CallBase &Wipe) const {
  Function &F = *Wipe.getFunction();
  auto IsAnotherHolder = [&](CallBase *Other) {
    return Holders.contains(functionCalledBy(Other)) &&
           functionCalledBy(Other) != functionCalledBy(&Wipe);
  };
  return isGiven<AllocaInst>(Wipe) && canWrap(F) &&
         (Handlers.contains(&F) ||
          any_of(instructionsOf<CallBase>(F), IsAnotherHolder));
}

void WiperSearch::follow(ArrayRef<CallBase *> First) {
  SetVector<CallBase *> Wipes(First.begin(), First.end());
  for (unsigned Next = 0; Next < Wipes.size(); ++Next) {
    CallBase &Wipe = *Wipes[Next];
    Function &F = *Wipe.getFunction();
    bool HasWipedStack = Next >= First.size() && holds(functionCalledBy(&Wipe));
    if (holds(&F) && (!HasWipedStack || hasMoreToWipe(Wipe)))
      Wipers.insert(&F);
    if (!holds(&F) || isGiven<Argument>(Wipe))
      for (CallBase *Call : callsOf(F))
        Wipes.insert(Call);
  }
}

void WiperSearch::addIndirectCallees() {
  FunctionSet Reached = Wipers;
  addCallees(Reached);
  SmallPtrSet<FunctionType *, 4> Indirect;
  for (Function *F : Reached)
    for (CallBase *Call : instructionsOf<CallBase>(*F))
      if (Call->isIndirectCall())
        Indirect.insert(Call->getFunctionType());
  for (Function *F : Holders)
    if (Indirect.contains(F->getFunctionType()) && F->hasAddressTaken())
      Wipers.insert(F);
}

FunctionSet findWipers(Module &M, const Secrecy &Levels) {
  SmallVector<CallBase *> Wipes;
  for (Function &F : M)
    for (CallBase *Call : instructionsOf<CallBase>(F))
      if (isWipe(*Call))
        Wipes.push_back(Call);
  if (Wipes.empty())
    return {};
  WiperSearch Search(M, Levels);
  Search.follow(Wipes);
  Search.addIndirectCallees();
  return Search.Wipers;
}

} // namespace modfold
