// crandall-reduction: plans the regions whose modulus is 2^n - c for a small c.
// Since 2^n leaves c, a fold replaces high * 2^n + low by high * c + low. A sum
// with open bounds stops folding as soon as it fits its limbs.
//
//   %p = sum any x0*x1 (%a, %b) mod 2^255 - 19 limit open
//   %s = sum any x0*x0 (%p) mod 2^255 - 19 limit 2^255 - 20
// =>
//   %p = sum crandall x0*x1 (%a, %b) mod 2^255 - 19 limit 2^255 + 2^16
//   %s = sum crandall x0*x0 (%p) mod 2^255 - 19 limit 2^255 - 20
//
// RecipeBuilder::fold writes the steps, and docs/strategies/crandall.md bounds
// them.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

#define DEBUG_TYPE "crandall-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumPlanned, "Regions planned with Crandall's method");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which regions are planned");

/// The fold as plain IR, for -modfold-max-folds.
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

void foldPartly(Module &M, ModuleAnalysisManager &AM) {
  const Ranges &R = AM.getResult<RangeAnalysis>(M);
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
        fold(B, I->getOperand(0), Max, Modulus, options().MaxFolds),
        I->getType()));
    I->eraseFromParent();
  }
}

PreservedAnalyses CrandallReductionPass::run(Module &M,
                                             ModuleAnalysisManager &AM) {
  return planRegions(M, AM, Strategy::Crandall, NumPlanned,
                     [] { return DebugCounter::shouldExecute(Counter); });
}

} // namespace modfold
