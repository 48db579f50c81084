// What modfold-choose and the four strategy passes share. They use one planner,
// because the best bounds depend on the strategy.

#ifndef MODFOLD_RING_STRATEGIES_H
#define MODFOLD_RING_STRATEGIES_H

#include "modfold/Ring/Rewrite.h"

namespace modfold {

/// Why \p S cannot reduce by \p Modulus, or nothing if it can.
std::optional<llvm::StringRef> obstacle(Strategy S, const llvm::Value *Modulus);

/// Whether the options, and \p Only, let \p Modulus into the ring.
bool isWanted(const llvm::Value *Modulus, std::optional<Strategy> Only);

/// The draft with the strategy that is forced, or else \p Preferred, or else
/// the cheapest that suits the modulus. Nothing if division is cheaper.
std::optional<Plan>
cheapestDraft(Region &G, llvm::FunctionAnalysisManager &FAM, KernelCosts &Costs,
              std::optional<Strategy> Preferred = std::nullopt);

/// Plans the regions that are labelled for \p Method, or that suit it and have
/// no label. \p MayPlan is asked about each.
llvm::PreservedAnalyses planRegions(llvm::Module &M,
                                    llvm::ModuleAnalysisManager &AM,
                                    Strategy Method,
                                    llvm::TrackingStatistic &Planned,
                                    llvm::function_ref<bool()> MayPlan);

} // namespace modfold

#endif
