// modfold-choose: drafts each region with every strategy that suits its
// modulus, at the target's prices, and labels it for the cheapest. A region
// whose run-time modulus is cheaper to divide by gets no label.
//
//   sum any x0*x1 mod 2^255 - 19   =>   sum for crandall x0*x1 mod 2^255 - 19

#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Options.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-choose"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumLabelled, "Regions labelled with a strategy");
DEBUG_COUNTER(ChooseCounter, DEBUG_TYPE, "Which regions are labelled");

static void reportObstacle(Strategy Forced, const Region &G,
                           Diagnostics &Report) {
  std::optional<StringRef> Why = obstacle(Forced, G.Modulus);
  if (!Why)
    return;
  std::string Message =
      ("-modfold-strategy=" + strategyName(Forced) + " cannot reduce modulo " +
       describeModulus(G.Modulus) + ": " + *Why)
          .str();
  // The option is meant for the wide moduli of a file that has both kinds.
  if (widthOf(G.Modulus) <= NarrowBits &&
      isWordArithmetic(*G.Remainder->getFunction()))
    Report.missed(*G.Remainder, "Strategy", Message);
  else
    Report.error(*G.Remainder, Message);
}

PreservedAnalyses ChoosePass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!hasRingOps(M))
    return PreservedAnalyses::all();
  std::optional<Strategy> Forced = options().ForcedStrategy;
  return rewriteRegions(
      M, AM, findReductions(M, AM, Reach::Ring), NumLabelled,
      [&](Region &G) -> std::optional<Plan> {
        if (G.Ring.IsBinary)
          return std::nullopt;
        if (Forced)
          reportObstacle(*Forced, G, lasting<Diagnostics>(M, AM));
        std::optional<Plan> Draft = cheapestDraft(G, functionAnalyses(M, AM),
                                                  lasting<KernelCosts>(M, AM));
        if (!Draft || !DebugCounter::shouldExecute(ChooseCounter))
          return std::nullopt;
        G.Label = Draft->Followed->Method;
        return leaveUnplanned(G);
      });
}

} // namespace modfold
