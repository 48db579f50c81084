#include "modfold/Target/LaneMasks.h"
#include "modfold/IR/Compat.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

bool hasMaskedAccesses(const TargetTransformInfo &TTI, Type *Ty,
                       Align Alignment, unsigned AddressSpace) {
  return TTI.isLegalMaskedLoad(
             MODFOLD_MASKED_ACCESS(Ty, Alignment, AddressSpace)) &&
         TTI.isLegalMaskedStore(
             MODFOLD_MASKED_ACCESS(Ty, Alignment, AddressSpace));
}

/// Whether one instruction of \p Block might both compute \p V and read memory.
/// A value with several users stays in a register.
static bool mayFoldLoad(Value *V, const BasicBlock *Block, unsigned Depth = 0) {
  constexpr unsigned MaxFolded = 8;
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != Block || isa<PHINode>(I) || Depth > MaxFolded)
    return false;
  return isa<LoadInst>(I) ||
         ((I->hasOneUse() || isa<CastInst, FreezeInst, ShuffleVectorInst>(I)) &&
          any_of(I->operands(), [&](Value *Part) {
            return mayFoldLoad(Part, Block, Depth + 1);
          }));
}

/// Whether \p I is such a choice, or a number from which the back end may make
/// one.
static bool choosesBesideLoad(Instruction &I) {
  if (!isa<SelectInst, SExtInst, ZExtInst>(I) ||
      !I.getType()->isIntOrIntVectorTy())
    return false;
  Value *Condition = I.getOperand(0);
  if (isa<Constant>(Condition) || !Condition->getType()->isVectorTy() ||
      !Condition->getType()->isIntOrIntVectorTy(1) ||
      I.getType() == Condition->getType())
    return false;
  auto HasLoad = [&](User *U) {
    return any_of(U->operands(), [&](Value *Part) {
      return Part != &I && Part != Condition &&
             mayFoldLoad(Part, cast<Instruction>(U)->getParent());
    });
  };
  return isa<SelectInst>(I) ? HasLoad(&I) : any_of(I.users(), HasLoad);
}

void keepChoicesOffMemory(Function &F, const TargetTransformInfo &TTI) {
  SmallVector<Instruction *> Choices;
  for (Instruction &I : instructions(F))
    if (choosesBesideLoad(I) && hasMaskedAccesses(TTI, I.getType(), Align(8)))
      Choices.push_back(&I);
  DenseMap<Type *, Value *> Zeros;
  for (Instruction *I : Choices) {
    auto *Ty = cast<VectorType>(I->getType());
    IRBuilder<> B(&F.getEntryBlock(),
                  F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *&Zero = Zeros[Ty];
    if (!Zero) {
      const Target &T = Target::of(F);
      Zero = B.CreateVectorSplat(
          Ty->getElementCount(),
          B.CreateSExtOrTrunc(T.opaque(B, B.getIntN(T.wordBits(), 0)),
                              Ty->getElementType()));
    }
    B.SetInsertPoint(I);
    Value *New = B.CreateXor(
        B.CreateIntCast(I->getOperand(0), Ty, !isa<ZExtInst>(I)), Zero);
    if (isa<SelectInst>(I)) {
      Value *IfFalse = B.CreateFreeze(I->getOperand(2));
      Value *Change = B.CreateXor(B.CreateFreeze(I->getOperand(1)), IfFalse);
      New = B.CreateXor(B.CreateAnd(Change, New), IfFalse);
    }
    I->replaceAllUsesWith(New);
    I->eraseFromParent();
  }
}

} // namespace modfold
