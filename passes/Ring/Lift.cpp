#include "modfold/Ring/Lift.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Rewrite.h"
#include "modfold/Target/Target.h"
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

/// Whether \p G is public, and quicker with a divide instruction than by \p P.
static bool isQuickerDivided(const Region &G, const Plan &P,
                             Frequencies &Often) {
  // Independent kernels overlap better than divisions do, but a chain does not.
  double DivisionCost = any_of(G.Replaces, IsaPred<PHINode>) ? 16 : 26;
  double Cost = 0;
  for (Value *V : G.Replaces)
    if (modulusOf(V)) {
      auto *Remainder = cast<Instruction>(V);
      if (!isDividedByLLVM(*Remainder))
        return false;
      Cost += DivisionCost * Often.of(*Remainder->getParent());
    }
  return Cost < P.Cost;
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
    std::optional<Plan> Best;
    if (G.Remainder && Modulus)
      Best = choosePlan(G, candidateStrategies(*Modulus, Forced), Lazy, Costs);
    if (Best && (Forced || !isQuickerDivided(G, *Best, A.Often)))
      Rewrite.emitKernels(G, *Best);
    else if (G.Remainder && !Modulus && isDynamicWorthwhile(G))
      Rewrite.emitDynamic(G);
    else
      Rewrite.leaveAlone(G);
  }
  checkOperandBounds(M, FAM, Report, Rewrite.finish());
}

} // namespace modfold
