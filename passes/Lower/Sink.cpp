#include "modfold/Lower/Sink.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// Keeps the work linear.
static constexpr unsigned MaxWaiting = 64;

static const Value *objectOf(const Instruction &I) {
  return getUnderlyingObject(I.isLifetimeStartOrEnd()
                                 ? *std::prev(cast<CallInst>(I).arg_end())
                                 : getLoadStorePointerOperand(&I));
}

static bool endsLifetime(const Instruction &I) {
  return match(&I, m_Intrinsic<Intrinsic::lifetime_end>());
}

static bool mayPass(const LoadInst &Load, const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  if (Store ? !Store->isSimple() : !I.isLifetimeStartOrEnd())
    return false;
  const Value *A = objectOf(Load), *B = objectOf(I);
  // The end of the load's own array follows it down.
  if (A == B)
    return endsLifetime(I);
  return (isa<AllocaInst>(A) || isa<AllocaInst>(B)) &&
         isa<AllocaInst, Argument, GlobalVariable>(A) &&
         isa<AllocaInst, Argument, GlobalVariable>(B);
}

void sinkLoads(BasicBlock &Block) {
  SmallSetVector<LoadInst *, 32> Waiting;
  DenseMap<const Value *, Instruction *> Ends;
  const Instruction *TailCall = Block.getTerminatingMustTailCall();
  for (Instruction &I : Block) {
    auto Place = [&](LoadInst *Load) {
      Load->moveBefore(Block, I.getIterator());
      if (Instruction *End = Ends.lookup(objectOf(*Load)))
        End->moveAfter(Load);
      return true;
    };
    for (Value *Operand : I.operands())
      if (auto *Load = dyn_cast<LoadInst>(Operand); Waiting.remove(Load))
        Place(Load);
    if (I.mayWriteToMemory() || I.isTerminator() || &I == TailCall)
      Waiting.remove_if(
          [&](LoadInst *Load) { return !mayPass(*Load, I) && Place(Load); });

    if (I.isLifetimeStartOrEnd())
      Ends[objectOf(I)] = endsLifetime(I) ? &I : nullptr;
    else if (auto *Load = dyn_cast<LoadInst>(&I);
             Load && Load->isSimple() && Waiting.size() < MaxWaiting)
      Waiting.insert(Load);
  }
}

} // namespace modfold
