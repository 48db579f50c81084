// What every pass over regions does: read them, write a new version of each
// beside the old, and keep it if the validator agrees. Nothing of the old code
// is edited, because its flags and narrow types hold only for its own values.

#ifndef MODFOLD_RING_REWRITE_H
#define MODFOLD_RING_REWRITE_H

#include "modfold/IR/Pass.h"
#include "modfold/Ring/Plan.h"

namespace modfold {

/// Returns what is to take the place of a region, or nothing to leave it.
using RegionStep = llvm::function_ref<std::optional<Plan>(Region &)>;

/// Counts the regions that it replaces in \p Replaced.
llvm::PreservedAnalyses
rewriteRegions(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
               const Reductions &Found, llvm::TrackingStatistic &Replaced,
               RegionStep Step, Neighbours GroupOf = nullptr);

} // namespace modfold

#endif
