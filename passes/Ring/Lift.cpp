// modfold-lift: turns each wide remainder, with the arithmetic in its dividend
// that cannot wrap, into ring operations. Every value stays the least residue.
//
//   %p = mul i256 %a, %b          %x = enter %a
//   %r = urem i256 %p, M    =>    %y = enter %b
//                                 %s = sum x0*x1 (%x, %y) limit M - 1
//                                 %r = leave %s

#include "modfold/Ring/Explain.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-lift"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumLifted, "Regions lifted into the ring");
DEBUG_COUNTER(LiftCounter, DEBUG_TYPE, "Which regions are lifted");

PreservedAnalyses LiftPass::run(Module &M, ModuleAnalysisManager &AM) {
  return rewriteRegions(M, AM, findReductions(M, AM, Reach::Expression),
                        NumLifted, [&](Region &G) -> std::optional<Plan> {
                          if (!isWanted(G.Modulus, Only) ||
                              !DebugCounter::shouldExecute(LiftCounter))
                            return std::nullopt;
                          explainWraps(G, AM.getResult<RangeAnalysis>(M),
                                       lasting<Diagnostics>(M, AM));
                          inlineSums(G, /*AcrossRemainders=*/false);
                          return leaveUnplanned(G);
                        });
}

} // namespace modfold
