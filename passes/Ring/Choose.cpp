// Searches for a region's policy: first the strategy, then how lazy to be, then
// whether products should share reductions.

#include "modfold/IR/Options.h"
#include "modfold/Ring/Plan.h"
#include "modfold/Target/Target.h"

using namespace llvm;

namespace modfold {

/// The bounds worth stopping at, up to what the modulus's limbs can hold.
static SmallVector<BigInt> usefulLimits(const BigInt &M, unsigned LimbBits) {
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
      BigInt &Max =
          Reached.try_emplace(S.Into, *G.kernelModulus() - 1).first->second;
      Max = std::max(Max, P.Items[Item].Max);
    }
  return Reached;
}

Plan choosePlan(Region &G, ArrayRef<Strategy> Methods, bool Lazy,
                KernelCosts &Costs) {
  BigInt M = *G.kernelModulus();
  unsigned LimbBits = Target::of(*G.Remainder->getFunction()).limbBits();
  SmallVector<BigInt> Limits =
      Lazy ? usefulLimits(M, LimbBits) : SmallVector<BigInt>{M - 1};

  std::optional<Plan> Best;
  auto Try = [&](const Policy &P,
                 const ChannelLimits &Channels = ChannelLimits()) {
    Plan Candidate = followPolicy(G, P, LimbBits, Costs, Channels);
    bool IsBetter = !Best || Candidate.Cost < Best->Cost;
    if (IsBetter)
      Best = std::move(Candidate);
    return IsBetter;
  };

  const BigInt &Usual = Limits[std::min<size_t>(Limits.size() - 1, 1)];
  int MayAccumulate = any_of(G.Nodes, std::mem_fn(&Node::Accumulates));
  for (Strategy Method : Methods)
    for (int Scale = Method == Strategy::Montgomery; Scale >= 0; --Scale)
      for (bool Accumulates : seq_inclusive(0, MayAccumulate))
        Try({Method, Scale, Usual, Limits.back(), Usual, Accumulates});

  Policy Chosen = Best->Followed;
  auto TryLimits = [&] {
    bool Improved = false;
    for (const BigInt &Product : Limits)
      for (const BigInt &Sum : {Product, Limits.back()})
        for (const BigInt &Rest : {Product, Sum})
          Improved |= Try({Chosen.Method, Chosen.Scale, Product, Sum, Rest,
                           Chosen.Accumulates});
    return Improved;
  };
  TryLimits();
  if (Lazy && options().ShareReductions && deferProducts(G) && !TryLimits())
    for (Node &N : G.Nodes)
      N.Deferred = false;
  Try(Policy(Best->Followed), reachedLimits(G, *Best));
  return std::move(*Best);
}

} // namespace modfold
