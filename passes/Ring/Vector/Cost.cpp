#include "modfold/Ring/Vector/Cost.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Target/AVX512.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace modfold::lanes {

/// Work outside a loop is spread over this many iterations.
static constexpr unsigned AssumedIterations = 16;
unsigned VectorCostModel::kernelCost(const KernelSpec &Spec,
                                     const Function &F) {
  // Carry chains and spills hold scalar kernels to under three units a cycle.
  return Scalars.lookup(Spec, Target::of(F)).Cost * 5 / 3;
}

unsigned VectorCostModel::scalarCost(const Region &R) {
  unsigned Cost = 0;
  for (const Instruction *I : R.Replaced)
    if (const KernelSpec *Spec = kernelSpec(I))
      Cost += kernelCost(*Spec, *R.Block->getParent());
    else if (isa<SelectInst>(I))
      Cost += 2 * divideCeil(widthOf(I), 64);
  return Cost;
}

LaneCost VectorCostModel::stepCost(const PackStep &Step, const Function &F) {
  if (!Step.Kernel)
    return {};
  LaneCost Cost = estimateCost(*Step.Kernel);
  if (!Step.Gathers.empty()) {
    unsigned Limbs = Step.Kernel->Claim.Operands.back().InLanes.Limbs.size();
    Cost.Work += Permute.Work * Limbs * Step.Gathers.size();
    Cost.Latency += Permute.Latency;
  }
  bool Leaves = Step.Op == PackStep::Leave;
  for (const Value *V : Step.Values) {
    if (!V || isa<Constant>(V))
      continue;
    Cost.Work += Transfer.Work * divideCeil(widthOf(V), 64);
    if (Leaves)
      Cost.Work += kernelCost(exitSum(V, Step.Format).kernel(), F);
  }
  if (!Step.Values.empty())
    Cost.Latency += Transfer.Latency;
  return Cost;
}

unsigned VectorCostModel::vectorCost(const Plan &P, const Region &R) {
  const Function &F = *R.Block->getParent();
  unsigned Percent = P.Lanes == 8 ? wideVectorPrice(F) : 100;
  unsigned Work = 0, Outside = 0, Longest = 0;
  std::vector<unsigned> Ready(P.Steps.size());
  for (auto [Pack, Step] : enumerate(P.Steps)) {
    LaneCost Cost = stepCost(Step, F);
    if (Step.Values.empty())
      Cost.Work = Cost.Work * Percent / 100;
    unsigned Time = std::max(Cost.Work, Cost.Latency), Start = 0;
    if (Step.Where != PackStep::InBlock) {
      Outside += Time;
      continue;
    }
    for (unsigned Operand : Step.Operands)
      Start = std::max(Start, Ready[Operand]);
    for (const Gather &G : Step.Gathers)
      Start = std::max({Start, Ready[G.Packs.front()], Ready[G.Packs.back()]});
    Ready[Pack] = Start + Time;
    Longest = std::max(Longest, Ready[Pack]);
    Work += Cost.Work;
  }
  return std::max(Work, Longest) + std::min(Work, Longest) / 8 +
         Outside / AssumedIterations;
}

} // namespace modfold::lanes
