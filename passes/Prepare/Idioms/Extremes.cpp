// C compares short numbers as ints, which hides a running maximum from LLVM. As
// an intrinsic, it can be kept in each lane.

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

/// \p V without the casts that keep its value.
static Value *uncast(Value *V, bool IsSigned) {
  auto *Cut = dyn_cast<TruncInst>(V);
  bool Keeps = IsSigned ? isa<SExtInst>(V) || (Cut && Cut->hasNoSignedWrap())
                        : isa<ZExtInst>(V) || (Cut && Cut->hasNoUnsignedWrap());
  return Keeps ? uncast(cast<CastInst>(V)->getOperand(0), IsSigned) : V;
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
      return uncast(Test->getOperand(Side), IsSigned) ==
             uncast(I.getOperand(Arm), IsSigned);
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
