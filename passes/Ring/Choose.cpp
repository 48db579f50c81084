// modfold-choose: drafts each region with every strategy that suits its
// modulus, at the target's prices, and labels it for the cheapest. A region
// whose looped modulus is cheaper to divide by gets no label.
//
//   sum any x0*x1 mod 2^255 - 19   =>   sum for crandall x0*x1 mod 2^255 - 19

#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-choose"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumLabelled, "Regions labelled with a strategy");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which regions are labelled");

PreservedAnalyses ChoosePass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!hasRingOps(M))
    return PreservedAnalyses::all();
  std::optional<Strategy> Forced = options().ForcedStrategy;
  return rewriteRegions(
      M, AM, findReductions(M, AM, Reach::Ring), NumLabelled,
      [&](Region &G) -> std::optional<Plan> {
        if (auto Why = Forced ? obstacle(*Forced, G.Modulus) : std::nullopt)
          lasting<Diagnostics>(M, AM).error(
              *G.Remainder, "-modfold-strategy=" + strategyName(*Forced) +
                                " cannot reduce modulo " +
                                describeModulus(G.Modulus) + ": " + *Why);
        std::optional<Plan> Draft = cheapestDraft(G, functionAnalyses(M, AM),
                                                  lasting<KernelCosts>(M, AM));
        if (!Draft || !DebugCounter::shouldExecute(Counter))
          return std::nullopt;
        G.Label = Draft->Followed->Method;
        return leaveUnplanned(G);
      });
}

} // namespace modfold
