#include "modfold/Ring/Strategies.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-choose"

namespace modfold {

std::optional<StringRef> obstacle(Strategy S, const Value *Modulus) {
  if (scalarsOf(Modulus).IsBinary != (S == Strategy::Carryless))
    return "one is for integers, and the other for polynomials";
  if (S == Strategy::Carryless)
    return std::nullopt;
  std::optional<BigInt> Known = constantValue(Modulus);
  if (Known && Known->bits() <= MaxUnrolledBits)
    return obstacle(S, *Known);
  if (S == Strategy::Montgomery)
    return std::nullopt;
  return Known ? "only montgomery has loops for a modulus this long"
               : "it is not a constant";
}

bool isWanted(const Value *Modulus, std::optional<Strategy> Only) {
  return !Only || !obstacle(*Only, Modulus);
}

static std::optional<Plan> cheapestAmong(ArrayRef<Strategy> Methods, Region &G,
                                         FunctionAnalysisManager &FAM,
                                         KernelCosts &Costs) {
  findAccumulators(G, FAM);
  // The prices leave out the loading of Barrett's many constants, and that on
  // one word Montgomery's three products wait for each other.
  auto Price = [&](const Plan &P) {
    if (P.Followed->Method == Strategy::Montgomery && G.kernelModulus() &&
        G.bound().bits() <= NarrowBits && !G.IsInLanes)
      return P.Cost * 1.3;
    return P.Cost * (P.Followed->Method == Strategy::Barrett ? 1.15 : 1);
  };
  std::optional<Plan> Best;
  for (Strategy Method : Methods) {
    if (obstacle(Method, G.Modulus))
      continue;
    Plan Draft = draftPlan(G, Method, Costs);
    LLVM_DEBUG(dbgs() << "Modulo " << describeModulus(G.Modulus) << ", "
                      << strategyName(Method) << " costs " << Price(Draft)
                      << "\n");
    if (!Best || Price(Draft) < Price(*Best))
      Best = std::move(Draft);
  }
  // A label holds even for a scrap that has come loose from its region.
  if (Best && !G.Label && !G.kernelModulus() &&
      leaveUnplanned(G).Cost <= Best->Cost)
    return std::nullopt;
  return Best;
}

std::optional<Plan> cheapestDraft(Region &G, FunctionAnalysisManager &FAM,
                                  KernelCosts &Costs,
                                  std::optional<Strategy> Preferred) {
  std::optional<Strategy> Forced =
      options().MaxFolds && !options().ForcedStrategy
          ? Strategy::Crandall
          : options().ForcedStrategy;
  for (std::optional<Strategy> Method : {Forced, Preferred})
    if (Method && !obstacle(*Method, G.Modulus))
      return cheapestAmong(*Method, G, FAM, Costs);
  return cheapestAmong({Strategy::Crandall, Strategy::Solinas,
                        Strategy::Montgomery, Strategy::Barrett,
                        Strategy::Carryless},
                       G, FAM, Costs);
}

PreservedAnalyses planRegions(Module &M, ModuleAnalysisManager &AM,
                              Strategy Method, TrackingStatistic &Planned,
                              function_ref<bool()> MayPlan) {
  if (!hasRingOps(M, [&](const RingOp &Op) {
        return !Op.Planned && Op.Method.value_or(Method) == Method &&
               (Op.ModulusBits ? Method == Strategy::Montgomery
                               : !obstacle(Method, Op.Modulus));
      }))
    return PreservedAnalyses::all();

  KernelCosts &Costs = lasting<KernelCosts>(M, AM);
  return rewriteRegions(M, AM, findReductions(M, AM, Reach::Ring), Planned,
                        [&](Region &G) -> std::optional<Plan> {
                          if (G.Label.value_or(Method) != Method)
                            return std::nullopt;
                          std::optional<Plan> Draft = cheapestAmong(
                              Method, G, functionAnalyses(M, AM), Costs);
                          if (!Draft || !MayPlan())
                            return std::nullopt;
                          return refinePlan(G, std::move(*Draft), Costs);
                        });
}

} // namespace modfold
