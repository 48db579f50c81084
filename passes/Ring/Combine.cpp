// modfold-combine: in a region with open bounds, computes equal sums once, and
// substitutes a sum into its only user so that both share one reduction.
//
//   %t = sum x0*x1 (%a, %b)
//   %u = sum x0*x1 (%c, %d)    =>   %s = sum x0*x1 - x2*x3 (%a, %b, %c, %d)
//   %s = sum x0 - x1 (%t, %u)

#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Rewrite.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-combine"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumCombined, "Regions whose sums were merged");
DEBUG_COUNTER(CombineCounter, DEBUG_TYPE,
              "Which regions have their sums merged");

void combine(Region &G, FunctionAnalysisManager &FAM) {
  bool Merges = options().CommonSubexpressions;
  if (Merges)
    mergeEqualSums(G, FAM);
  inlineSums(G, /*AcrossRemainders=*/true);
  if (Merges)
    mergeEqualSums(G, FAM);
}

PreservedAnalyses CombinePass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!hasRingOps(M))
    return PreservedAnalyses::all();
  return rewriteRegions(M, AM, findReductions(M, AM, Reach::Ring), NumCombined,
                        [&](Region &G) -> std::optional<Plan> {
                          if (!G.Lazy)
                            return std::nullopt;
                          size_t Before = G.Nodes.size();
                          combine(G, functionAnalyses(M, AM));
                          if (G.Nodes.size() == Before ||
                              !DebugCounter::shouldExecute(CombineCounter))
                            return std::nullopt;
                          return leaveUnplanned(G);
                        });
}

} // namespace modfold
