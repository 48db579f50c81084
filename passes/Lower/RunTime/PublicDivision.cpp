//   x / d   =>   x >> 4 < d        ? a few subtractions
//              : x, d fit a pair   ? LLVM's division of pairs
//                                  : x / d

#include "modfold/Lower/RunTime/PublicDivision.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

/// Nine in ten of Euclid's quotients are this short.
static constexpr unsigned ShortQuotientBits = 4;

/// Runs \p Quick in place of \p Slow if \p Condition holds.
static void addShortcut(Instruction &Slow, Value *Condition,
                        function_ref<Value *(IRBuilderBase &)> Quick) {
  Instruction *Then, *Else;
  SplitBlockAndInsertIfThenElse(Condition, &Slow, &Then, &Else);
  PHINode *Result = IRBuilder<>(&Slow).CreatePHI(Slow.getType(), 2);
  Slow.replaceAllUsesWith(Result);
  Slow.moveBefore(*Else->getParent(), Else->getIterator());
  Result->addIncoming(&Slow, Else->getParent());
  IRBuilder<> B(Then);
  Value *Early = Quick(B);
  Result->addIncoming(Early, Then->getParent());
}

static Value *subtractRepeatedly(IRBuilderBase &B, Instruction &Division) {
  Value *D = Division.getOperand(1);
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Loop = Before->splitBasicBlock(B.GetInsertPoint(), "subtract");
  BasicBlock *After = Loop->splitBasicBlock(Loop->begin());
  Loop->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Loop);
  PHINode *Rest = B.CreatePHI(D->getType(), 2);
  PHINode *Count = B.CreatePHI(B.getInt32Ty(), 2);
  Rest->addIncoming(Division.getOperand(0), Before);
  Rest->addIncoming(B.CreateSub(Rest, D), Loop);
  Count->addIncoming(B.getInt32(0), Before);
  Count->addIncoming(B.CreateAdd(Count, B.getInt32(1)), Loop);
  B.CreateCondBr(B.CreateICmpULT(Rest, D), After, Loop);
  B.SetInsertPoint(After->getTerminator());
  return Division.getOpcode() == Instruction::URem
             ? Rest
             : B.CreateZExt(Count, D->getType());
}

/// Returns the division of the magnitudes, which takes the place of \p Signed.
static BinaryOperator &removeSigns(BinaryOperator &Signed) {
  IRBuilder<> B(&Signed);
  Value *X = Signed.getOperand(0), *D = Signed.getOperand(1);
  Value *NegativeX = B.CreateIsNeg(X), *NegativeD = B.CreateIsNeg(D);
  bool Remainder = Signed.getOpcode() == Instruction::SRem;
  X = negateIf(B, NegativeX, X);
  BinaryOperator *Unsigned = B.Insert(
      BinaryOperator::Create(Remainder ? Instruction::URem : Instruction::UDiv,
                             X, negateIf(B, NegativeD, D)));
  markPublic(*Unsigned);
  Signed.replaceAllUsesWith(negateIf(
      B, Remainder ? NegativeX : B.CreateXor(NegativeX, NegativeD), Unsigned));
  Signed.eraseFromParent();
  return *Unsigned;
}

static void addEarlyExits(BinaryOperator &Division) {
  // A division of poison is harmless, but a branch on it is not.
  IRBuilder<> B(&Division);
  Value *X = B.CreateFreeze(Division.getOperand(0)),
        *D = Division.getOperand(1);
  Division.setOperand(0, X);
  addShortcut(
      Division, B.CreateICmpULT(B.CreateLShr(X, ShortQuotientBits), D),
      [&](IRBuilderBase &B) { return subtractRepeatedly(B, Division); });

  unsigned Pair = 2 * Target::of(*Division.getFunction()).wordBits();
  B.SetInsertPoint(&Division);
  addShortcut(
      Division, B.CreateIsNull(B.CreateLShr(X, Pair)), [&](IRBuilderBase &B) {
        Value *Short = B.CreateTrunc(X, B.getIntNTy(Pair));
        BinaryOperator *Native = B.Insert(BinaryOperator::Create(
            Division.getOpcode(), Short, B.CreateTrunc(D, Short->getType())));
        markPublic(*Native);
        return B.CreateZExt(Native, X->getType());
      });
}

void addEarlyExits(Function &F) {
  SmallVector<BinaryOperator *> Divisions;
  for (Instruction &I : instructions(F))
    if (I.isIntDivRem() && isWide(&I) && !isa<Constant>(I.getOperand(1)) &&
        isPublic(I) && !isDividedByLLVM(I))
      Divisions.push_back(cast<BinaryOperator>(&I));
  for (BinaryOperator *I : Divisions) {
    bool IsSigned =
        is_contained({Instruction::SDiv, Instruction::SRem}, I->getOpcode());
    addEarlyExits(IsSigned ? removeSigns(*I) : *I);
  }
}

} // namespace modfold
