// How long a region takes as vector code and as scalar code, in quarters of a
// cycle.

#ifndef MODFOLD_RING_VECTOR_COST_H
#define MODFOLD_RING_VECTOR_COST_H

#include "modfold/Ring/Plan.h"
#include "modfold/Ring/Vector/Plan.h"
#include "llvm/ADT/StringMap.h"

namespace modfold::lanes {

class VectorCostModel {
public:
  explicit VectorCostModel(KernelCosts &Scalars) : Scalars(Scalars) {}

  /// Of the instructions that vector code would replace.
  unsigned scalarCost(const Region &R);
  unsigned vectorCost(const Plan &P, const Region &R);

private:
  unsigned kernelCost(const KernelSpec &Spec, const llvm::Function &F);
  LaneCost stepCost(const PackStep &Step, const llvm::Function &F);

  KernelCosts &Scalars;
};

} // namespace modfold::lanes

#endif
