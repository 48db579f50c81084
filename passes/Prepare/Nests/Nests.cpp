#include "modfold/Prepare/Nests/Nests.h"
#include "modfold/Analysis/Moduli.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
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
  if (!Longest || Longest > MaxLaneBits || !VectorUnit::of(F) ||
      !allowsLanes(L))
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

} // namespace modfold
