// Searches for a strategy's best policy: first the scale, then how lazy to be,
// then whether products should share reductions.

#include "modfold/IR/Options.h"
#include "modfold/Ring/Plan.h"
#include "modfold/Target/Target.h"

using namespace llvm;

namespace modfold {

/// The bounds worth stopping at, up to what the modulus's limbs can hold.
static SmallVector<BigInt> usefulLimits(const Region &G) {
  BigInt M = G.bound();
  if (!G.Lazy || !G.kernelModulus())
    return {M - 1};
  unsigned LimbBits = G.target().limbBits();
  BigInt Capacity = BigInt::ones(alignTo(M.bits(), LimbBits));
  BigInt Power = BigInt::powerOfTwo(M.bits());
  SmallVector<BigInt> Limits{M - 1, Capacity};
  for (const BigInt &Limit : {M * 2 - 1, M * 4 - 1})
    if (Limit < Capacity - (Capacity >> 8))
      Limits.push_back(Limit);
  if (M > Power - (Power >> 8) && Power < Capacity)
    Limits.push_back(Power + (Power >> 8));
  sort(Limits);
  return Limits;
}

/// The largest value that each channel of \p P really receives.
static ChannelLimits reachedLimits(const Region &G, const Plan &P) {
  ChannelLimits Reached;
  for (auto [S, Item] : zip(G.Sinks, P.Results))
    if (S.Into) {
      BigInt &Max = Reached.try_emplace(S.Into, G.bound() - 1).first->second;
      Max = std::max(Max, P.Items[Item].Held.Max);
    }
  return Reached;
}

Plan draftPlan(const Region &G, Strategy Method, KernelCosts &Costs) {
  SmallVector<BigInt> Limits = usefulLimits(G);
  const BigInt &Usual = Limits[std::min<size_t>(Limits.size() - 1, 1)];
  int MayAccumulate = any_of(G.Nodes, std::mem_fn(&Node::Accumulates));
  std::optional<Plan> Best;
  for (int Scale = Method == Strategy::Montgomery; Scale >= 0; --Scale)
    for (bool Accumulates : seq_inclusive(0, MayAccumulate))
      if (Plan Trial = followPolicy(
              G, {Method, Scale, Usual, Limits.back(), Usual, Accumulates},
              Costs);
          !Best || Trial.Cost < Best->Cost)
        Best = std::move(Trial);
  if (Method == Strategy::Montgomery && G.kernelModulus())
    if (Plan Trial =
            followPolicy(G,
                         {Method, 0, Usual, Limits.back(), Usual,
                          /*Accumulates=*/false, /*ScalesFactors=*/true},
                         Costs);
        Trial.Cost < Best->Cost)
      Best = std::move(Trial);
  return std::move(*Best);
}

Plan refinePlan(Region &G, Plan Best, KernelCosts &Costs) {
  SmallVector<BigInt> Limits = usefulLimits(G);
  if (Limits.size() == 1)
    return Best;
  auto Try = [&](const Policy &P,
                 const ChannelLimits &Channels = ChannelLimits()) {
    Plan Trial = followPolicy(G, P, Costs, Channels);
    bool IsBetter = Trial.Cost < Best.Cost;
    if (IsBetter)
      Best = std::move(Trial);
    return IsBetter;
  };
  Policy Chosen = *Best.Followed;
  auto TryLimits = [&] {
    bool Improved = false;
    for (const BigInt &Product : Limits)
      for (const BigInt &Sum : {Product, Limits.back()})
        for (const BigInt &Rest : {Product, Sum})
          Improved |= Try({Chosen.Method, Chosen.Scale, Product, Sum, Rest,
                           Chosen.Accumulates, Chosen.ScalesFactors});
    return Improved;
  };
  TryLimits();
  if (options().ShareReductions && deferProducts(G) && !TryLimits())
    for (Node &N : G.Nodes)
      N.Deferred = N.IsStaged = false;
  Try(Policy(*Best.Followed), reachedLimits(G, Best));
  return Best;
}

} // namespace modfold
