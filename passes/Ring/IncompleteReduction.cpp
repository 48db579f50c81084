// incomplete-reduction: moves into the ring every value that ReductionAnalysis
// finds REDUCED, with the phis, selects, private calls and private memory that
// carry it. Their bounds become open, which lets a strategy reduce lazily. Only
// a use that is NOTREDUCED still gets the least residue.
//
//   %p = sum x0*x1 (%a, %b) limit M - 1
//   %r = leave %p
//   %x = enter %r
//   %s = sum x0*x0 (%x) limit M - 1
// =>
//   %p = sum x0*x1 (%a, %b) limit open
//   %s = sum x0*x0 (%p) limit M - 1

#include "modfold/Ring/Divisions.h"
#include "modfold/Ring/Explain.h"
#include "modfold/Ring/Passes.h"
#include "modfold/Ring/Strategies.h"

using namespace llvm;

#define DEBUG_TYPE "incomplete-reduction"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumOpened, "Regions given open bounds");
DEBUG_COUNTER(IncompleteCounter, DEBUG_TYPE,
              "Which regions are given open bounds");

PreservedAnalyses IncompleteReductionPass::run(Module &M,
                                               ModuleAnalysisManager &AM) {
  if (!options().Incomplete)
    return PreservedAnalyses::all();
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  return rewriteRegions(
      M, AM, findReductions(M, AM, fullReach()), NumOpened,
      [&](Region &G) -> std::optional<Plan> {
        if (!isWanted(G.Modulus, Only) ||
            !DebugCounter::shouldExecute(IncompleteCounter))
          return std::nullopt;
        explainWraps(G, AM.getResult<RangeAnalysis>(M), Report);
        if (!G.Ring.IsBinary)
          explainExits(G, AM.getResult<ChannelAnalysis>(M),
                       functionAnalyses(M, AM), Report);
        double Before = costOfDividing(G);
        inlineSums(G, /*AcrossRemainders=*/false);
        G.Lazy = true;
        Plan Opened = leaveUnplanned(G);
        // With a run-time modulus each integer that enters is reduced, which
        // may cost more in a channel than the channel saves.
        if (!G.kernelModulus() && Opened.Cost > Before &&
            draftPlan(G, Strategy::Montgomery, lasting<KernelCosts>(M, AM))
                    .Cost > Before)
          return std::nullopt;
        return Opened;
      });
}

} // namespace modfold
