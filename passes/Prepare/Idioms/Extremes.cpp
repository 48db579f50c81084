// C compares short numbers as ints, which hides a running maximum from LLVM. As
// an intrinsic, it can be kept in each lane.

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

/// \p V without the casts that keep its value. A flag on an arm holds only if
/// that arm is chosen, so none is trusted.
static Value *uncast(Value *V, bool IsSigned, const DataLayout &DL) {
  Value *From = isa<CastInst>(V) ? cast<CastInst>(V)->getOperand(0) : nullptr;
  bool Keeps = isa<TruncInst>(V)
                   ? (IsSigned ? ComputeMaxSignificantBits(From, DL)
                               : activeBits(From, DL)) <= widthOf(V)
               : IsSigned ? isa<SExtInst>(V)
                          : isa<ZExtInst>(V);
  return Keeps ? uncast(From, IsSigned, DL) : V;
}

void spellExtremes(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Test =
        isa<SelectInst>(I) ? dyn_cast<ICmpInst>(I.getOperand(0)) : nullptr;
    if (!Test || !Test->isRelational() || !I.getType()->isIntegerTy() ||
        isWide(&I) || none_of(drop_begin(I.operands()), IsaPred<PHINode>))
      continue;
    bool IsSigned = Test->isSigned();
    auto IsArm = [&](unsigned Side, unsigned Arm) {
      return uncast(Test->getOperand(Side), IsSigned, F.getDataLayout()) ==
             uncast(I.getOperand(Arm), IsSigned, F.getDataLayout());
    };
    bool TakesLeft = IsArm(0, 1) && IsArm(1, 2);
    if (!TakesLeft && !(IsArm(0, 2) && IsArm(1, 1)))
      continue;
    bool IsMost = TakesLeft == ICmpInst::isGT(Test->getStrictPredicate());
    Intrinsic::ID Most = IsSigned ? Intrinsic::smax : Intrinsic::umax,
                  Least = IsSigned ? Intrinsic::smin : Intrinsic::umin;
    I.replaceAllUsesWith(IRBuilder<>(&I).CreateBinaryIntrinsic(
        IsMost ? Most : Least, I.getOperand(1), I.getOperand(2)));
    I.eraseFromParent();
    RecursivelyDeleteTriviallyDeadInstructions(Test);
  }
}

} // namespace modfold
