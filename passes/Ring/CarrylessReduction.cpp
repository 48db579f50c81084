// carryless-reduction: plans the regions whose modulus is a polynomial over
// GF(2). A bound is a degree, which no addition raises, and no value needs a
// scale. So all are least residues, except in a loop that folds long blocks.
//
//   %s = sum for carryless c*x0 + x1 (%h, %block) mod F limit open
// =>
//   %s = sum carryless c*x0 + x1 (%h, %block) mod F limit 2^1024 - 1
//
// Kernel/BinaryField.cpp writes the code, and docs/binary-fields.md explains
// it.

#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "carryless-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumByCarryless, "Regions planned without carries");
DEBUG_COUNTER(CarrylessCounter, DEBUG_TYPE, "Which regions are planned");

PreservedAnalyses CarrylessReductionPass::run(Module &M,
                                              ModuleAnalysisManager &AM) {
  return planRegions(M, AM, Strategy::Carryless, NumByCarryless, [] {
    return DebugCounter::shouldExecute(CarrylessCounter);
  });
}

} // namespace modfold
