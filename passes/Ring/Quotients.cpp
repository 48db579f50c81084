#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Lift.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

void liftQuotients(Module &M, FunctionAnalysisManager &FAM) {
  SmallVector<Instruction *> Divisions;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (I.getOpcode() == Instruction::UDiv && isWide(&I) &&
          !isQuickInLLVM(I) &&
          !constantValue(I.getOperand(1)).value_or(0).isZero())
        Divisions.push_back(&I);
  if (Divisions.empty())
    return;

  Channels Flow(M);
  Ranges R(M, Flow, FAM);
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
    I->replaceAllUsesWith(B.CreateZExtOrTrunc(
        createKernel(B, Spec, I->getOperand(0)), I->getType()));
    I->eraseFromParent();
  }
}

} // namespace modfold
