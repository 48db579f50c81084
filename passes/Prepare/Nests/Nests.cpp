#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace modfold {

bool mayGainFromLanes(const Loop &L, FunctionAnalysisManager &FAM) {
  Function &F = *L.getHeader()->getParent();
  unsigned Longest = 0;
  for (Instruction *I : codeOf(L))
    if (Value *Modulus = modulusOf(I))
      Longest = std::max(Longest, residueBits(Modulus));
  if (!Longest || Longest > NarrowBits || !VectorUnit::of(F) || !allowsLanes(L))
    return false;
  ScalarEvolution &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  SetVector<Value *> Carried;
  for (PHINode &Phi : L.getHeader()->phis())
    if (!SE.isSCEVable(Phi.getType()) || !isa<SCEVAddRecExpr>(SE.getSCEV(&Phi)))
      Carried.insert(&Phi);
  addUsersIn(L, Carried);
  return none_of(Carried, [](Value *V) {
    return isa<MulOperator>(V) || isBinaryKernel(V);
  });
}

std::optional<int64_t> constantStep(Value *V, const Loop &L,
                                    ScalarEvolution &SE) {
  const auto *Walk = SE.isSCEVable(V->getType()) && !isWide(V)
                         ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(V))
                         : nullptr;
  return Walk && Walk->getLoop() == &L
             ? smallConstant(Walk->getStepRecurrence(SE), 64)
             : std::nullopt;
}

PhiSteps stepsOfPhis(const Loop &L, ScalarEvolution &SE) {
  return PhiSteps(map_range(L.getHeader()->phis(), [&](PHINode &Phi) {
    return constantStep(&Phi, L, SE);
  }));
}

void resumeEachTime(IRBuilderBase &B, const Loop &L, const PhiSteps &Steps,
                    Value *Done, BasicBlock &Before, BasicBlock &Next) {
  BasicBlock *Outer = B.GetInsertBlock();
  for (auto [Phi, Step] : zip_equal(L.getHeader()->phis(), Steps)) {
    Value *Start = Phi.getIncomingValueForBlock(Outer);
    if (Step) {
      Phi.setIncomingValueForBlock(Outer, advance(B, Start, *Step, Done));
      continue;
    }
    PHINode *Carried = IRBuilder<>(&Outer->front()).CreatePHI(Phi.getType(), 2);
    Carried->addIncoming(Start, &Before);
    Carried->addIncoming(Phi.getIncomingValueForBlock(L.getLoopLatch()), &Next);
    Phi.setIncomingValueForBlock(Outer, Carried);
  }
}

} // namespace modfold
