// solinas-reduction: plans the regions whose modulus is 2^n minus a few signed
// powers of two. It folds as Crandall's method does, but multiplies the high
// part by shifting and adding.
//
//   %p = sum any x0*x1 (%a, %b) mod 2^448 - 2^224 - 1 limit open
// =>
//   %p = sum solinas x0*x1 (%a, %b) mod 2^448 - 2^224 - 1 limit 2^448 - 1
//
// RecipeBuilder::fold writes the steps, and docs/strategies/solinas.md bounds
// them.

#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "solinas-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumBySolinas, "Regions planned with Solinas's method");
DEBUG_COUNTER(SolinasCounter, DEBUG_TYPE, "Which regions are planned");

PreservedAnalyses SolinasReductionPass::run(Module &M,
                                            ModuleAnalysisManager &AM) {
  return planRegions(M, AM, Strategy::Solinas, NumBySolinas, [] {
    return DebugCounter::shouldExecute(SolinasCounter);
  });
}

} // namespace modfold
