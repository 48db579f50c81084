// -modfold-max-folds: Crandall's fold on its own, as plain IR.
//
//   x urem (2^n - c)   =>   ((x mod 2^n) + c * (x >> n)) urem (2^n - c)

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Modulus.h"
#include "modfold/Ring/Lift.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

static Value *fold(IRBuilderBase &B, Value *X, BigInt Max, const BigInt &M,
                   unsigned MaxFolds) {
  unsigned N = M.bits();
  BigInt C = BigInt::powerOfTwo(N) - M;
  for (unsigned Folds = 0; Folds < MaxFolds && Max >= M * 2; ++Folds) {
    Max = BigInt::ones(N) + C * (Max >> N);
    Type *Ty = B.getIntNTy(Max.bits());
    Value *Low = B.CreateZExt(B.CreateTrunc(X, B.getIntNTy(N)), Ty);
    Value *High = B.CreateZExtOrTrunc(B.CreateLShr(X, N), Ty);
    X = B.CreateAdd(Low, B.CreateMul(High, constantOf(Ty, C)));
  }
  Value *Modulus = constantOf(X->getType(), M);
  if (Max >= M * 2)
    return B.CreateURem(X, Modulus);
  return B.CreateSelect(B.CreateICmpULT(X, Modulus), X,
                        B.CreateSub(X, Modulus));
}

void foldPartly(Module &M, FunctionAnalysisManager &FAM, unsigned MaxFolds) {
  Channels Flow(M);
  Ranges R(M, Flow, FAM);
  SmallVector<std::tuple<Instruction *, BigInt, BigInt>> Remainders;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (I.getOpcode() == Instruction::URem && modulusOf(&I))
        if (std::optional<BigInt> Modulus = constantValue(modulusOf(&I));
            Modulus && !obstacle(Strategy::Crandall, *Modulus))
          Remainders.emplace_back(&I, R.unsignedOf(I.getOperand(0)).Max,
                                  *Modulus);
  for (auto &[I, Max, Modulus] : Remainders) {
    IRBuilder<> B(I);
    I->replaceAllUsesWith(B.CreateZExtOrTrunc(
        fold(B, I->getOperand(0), Max, Modulus, MaxFolds), I->getType()));
    I->eraseFromParent();
  }
}

} // namespace modfold
