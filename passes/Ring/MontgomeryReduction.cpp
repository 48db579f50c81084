// montgomery-reduction: plans the regions whose modulus is odd, or left for run
// time. Adding a multiple of the modulus clears a product's low half, which
// divides it by a power of two R. So values are held times R (at scale 1,
// written @1), or else one factor of each product is, whichever is cheaper.
//
//   %p = sum any x0*x0 (%a) limit open
//   %s = sum any x0*x0 (%p) limit M - 1
// =>
//   %x = sum montgomery R^2*x0/R (%a) limit 2M@1
//   %p = sum montgomery x0*x0/R (%x) limit 2M@1
//   %q = sum montgomery x0*x0/R (%p) limit 2M@1
//   %s = sum montgomery x0/R (%q) limit M - 1
//
// RecipeBuilder::montgomery writes the steps, or Kernel/RunTimeRecipe.cpp for a
// run-time modulus. docs/strategies/montgomery.md bounds them.

#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "montgomery-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumByMontgomery,
                         "Regions planned with Montgomery's method");
DEBUG_COUNTER(MontgomeryCounter, DEBUG_TYPE, "Which regions are planned");

PreservedAnalyses MontgomeryReductionPass::run(Module &M,
                                               ModuleAnalysisManager &AM) {
  return planRegions(M, AM, Strategy::Montgomery, NumByMontgomery, [] {
    return DebugCounter::shouldExecute(MontgomeryCounter);
  });
}

} // namespace modfold
