// barrett-reduction: plans the regions with any constant modulus, and takes
// wide quotients by constants too. It estimates a quotient by multiplying with
// a reciprocal, and subtracts that many moduli.
//
//   %r = sum any x0*x1 (%a, %b) mod M
//   %q = udiv i256 %c, M
// =>
//   %r = sum barrett x0*x1 (%a, %b) mod M
//   %q = sum barrett x0 (enter %c) div M
//
// RecipeBuilder::barrett writes the steps, and docs/strategies/barrett.md
// bounds them.

#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

#define DEBUG_TYPE "barrett-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumByBarrett, "Regions planned with Barrett's method");
DEBUG_COUNTER(BarrettCounter, DEBUG_TYPE, "Which regions are planned");

ALWAYS_ENABLED_STATISTIC(NumQuotients, "Quotients by constants");

static void liftQuotients(Module &M, ModuleAnalysisManager &AM) {
  SmallVector<Instruction *> Divisions;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (I.getOpcode() == Instruction::UDiv && isWide(&I) &&
          !isQuickInLLVM(I) &&
          !constantValue(I.getOperand(1)).value_or(0).isZero())
        Divisions.push_back(&I);
  if (Divisions.empty())
    return;

  const Ranges &R = AM.getResult<RangeAnalysis>(M);
  SmallVector<std::pair<Instruction *, KernelSpec>, 0> Quotients;
  for (Instruction *I : Divisions) {
    KernelSpec Spec{Strategy::Barrett, *constantValue(I->getOperand(1))};
    BigInt Max = R.unsignedOf(I->getOperand(0)).Max;
    Spec.OperandMax = {Max};
    Spec.Terms = {{1, {0}}};
    Spec.Limit = Max / Spec.Modulus;
    Spec.Quotient = true;
    if (Spec.Modulus.bits() <= MaxUnrolledBits &&
        Spec.Limit.bits() <= MaxUnrolledBits)
      Quotients.emplace_back(I, std::move(Spec));
  }
  for (auto &[I, Spec] : Quotients) {
    IRBuilder<> B(I);
    RingOp Entry{RingOp::Enter, Strategy::Barrett, /*Planned=*/true,
                 Spec.Modulus};
    Entry.EnteringBits = widthOf(I);
    Entry.Operands = {Entry.Result = {Spec.OperandMax[0]}};
    I->replaceAllUsesWith(B.CreateZExtOrTrunc(
        createKernel(B, Spec, createRingOp(B, Entry, I->getOperand(0))),
        I->getType()));
    ++NumQuotients;
    I->eraseFromParent();
  }
}

PreservedAnalyses BarrettReductionPass::run(Module &M,
                                            ModuleAnalysisManager &AM) {
  AM.invalidate(M, planRegions(M, AM, Strategy::Barrett, NumByBarrett, [] {
                  return DebugCounter::shouldExecute(BarrettCounter);
                }));
  liftQuotients(M, AM);
  return PreservedAnalyses::none();
}

} // namespace modfold
