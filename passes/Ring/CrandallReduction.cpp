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

#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "crandall-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumByCrandall,
                         "Regions planned with Crandall's method");
DEBUG_COUNTER(CrandallCounter, DEBUG_TYPE, "Which regions are planned");

PreservedAnalyses CrandallReductionPass::run(Module &M,
                                             ModuleAnalysisManager &AM) {
  return planRegions(M, AM, Strategy::Crandall, NumByCrandall, [] {
    return DebugCounter::shouldExecute(CrandallCounter);
  });
}

} // namespace modfold
