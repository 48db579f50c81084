#include "modfold/Lift/Lift.h"
#include "modfold/Lift/Rewrite.h"
#include "modfold/Support/Wide.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

/// Why \p S cannot reduce by \p Modulus, or nothing if it can.
static std::optional<StringRef> obstacle(Strategy S, const Value *Modulus) {
  std::optional<BigInt> Known = constantValue(Modulus);
  if (Known && Known->bits() <= MaxUnrolledBits)
    return obstacle(S, *Known);
  if (S == Strategy::Montgomery)
    return std::nullopt;
  return Known ? "only montgomery has loops for a modulus this long"
               : "it is not a constant";
}

static bool isWanted(const Value *Modulus, std::optional<Strategy> Only) {
  // A limit on folds asks for these remainders to stay.
  if (options().MaxFolds && !obstacle(Strategy::Crandall, Modulus))
    return false;
  return !Only || !obstacle(*Only, Modulus);
}

Analyses::Analyses(Module &M, FunctionAnalysisManager &FAM, Reach Limit,
                   std::optional<Strategy> Only)
    : Flow(M), Bounds(M, Flow, FAM),
      Reductions(M, Flow, Bounds, FAM, Limit,
                 [&](Value *Modulus) { return isWanted(Modulus, Only); }),
      Often(FAM) {}

SmallVector<Strategy> candidateStrategies(const BigInt &M,
                                          std::optional<Strategy> Forced) {
  if (Forced && !obstacle(*Forced, M))
    return {*Forced};
  SmallVector<Strategy> Methods{Strategy::Crandall, Strategy::Solinas,
                                Strategy::Montgomery, Strategy::Barrett};
  erase_if(Methods, [&](Strategy S) { return obstacle(S, M).has_value(); });
  return Methods;
}

void lift(Module &M, FunctionAnalysisManager &FAM, Diagnostics &Report,
          Reach Limit, std::optional<Strategy> Only) {
  Analyses A(M, FAM, Limit, Only);
  std::vector<Region> Regions =
      findRegions(M, A.Flow, A.Bounds, A.Reductions, A.Often, FAM);
  std::optional<Strategy> Forced = Only ? Only : options().ForcedStrategy;
  bool Lazy = Limit != Reach::Expression;

  for (Region &G : Regions) {
    if (!G.Remainder)
      continue;
    explain(G, A.Bounds, FAM, Report);
    if (auto Why = Forced ? obstacle(*Forced, G.Modulus) : std::nullopt)
      Report.error(*G.Remainder, "-modfold-strategy=" + strategyName(*Forced) +
                                     " cannot reduce modulo " +
                                     describeModulus(G.Modulus) + ": " + *Why);
    simplify(G, FAM, Lazy);
  }

  KernelCosts Costs;
  Rewriter Rewrite(M.getContext());
  for (Region &G : Regions) {
    std::optional<BigInt> Modulus = G.kernelModulus();
    if (G.Remainder && Modulus)
      Rewrite.emitKernels(
          G, choosePlan(G, candidateStrategies(*Modulus, Forced), Lazy, Costs));
    else if (G.Remainder && isDynamicWorthwhile(G))
      Rewrite.emitDynamic(G);
    else
      Rewrite.leaveAlone(G);
  }
  checkOperandBounds(M, FAM, Report, Rewrite.finish());
}

} // namespace modfold
