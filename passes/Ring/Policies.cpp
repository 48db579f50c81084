// Searches for a strategy's best policy: first the scale, then how lazy to be,
// then whether products should share reductions.

#include "modfold/IR/Options.h"
#include "modfold/IR/Wide.h"
#include "modfold/Ring/Plan.h"
#include "modfold/Target/Target.h"

using namespace llvm;

namespace modfold {

/// The bounds worth stopping at, up to what the modulus's limbs can hold.
static SmallVector<BigInt> usefulLimits(const Region &G) {
  BigInt M = G.bound();
  if (!G.Lazy || G.Ring.IsBinary)
    return {M - 1};
  if (!G.kernelModulus()) {
    SmallVector<BigInt> Limits{M - 1};
    for (const BigInt &Limit : {M * 2 - 1, M * 4 - 1})
      if (Limit.bits() <= G.runTimeRadix())
        Limits.push_back(Limit);
    return Limits;
  }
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

/// A phi to which each turn adds a long polynomial may stay as long.
static ChannelLimits blockLimits(const Region &G) {
  ChannelLimits Limits;
  for (const Sink &S : G.Sinks) {
    ArrayRef<Term> Terms = G.Nodes[S.From].Terms;
    if (!S.Into || Terms.size() != 2 || G.Nodes[S.From].hasProduct() ||
        Terms[1].Factors.empty())
      continue;
    for (unsigned Place : {0, 1})
      if (const Node &Block = G.Nodes[Terms[Place].Factors[0]];
          Block.Is == Node::Leaf &&
          G.Nodes[Terms[!Place].Factors[0]].Via == S.Into &&
          KernelSpec{Strategy::Carryless, G.Ring.Modulus, 0, {}, {}, Block.Max}
              .isPairwise())
        Limits[S.Into] = Block.Max;
  }
  return Limits;
}

Plan draftPlan(const Region &G, Strategy Method, KernelCosts &Costs) {
  SmallVector<BigInt> Limits = usefulLimits(G);
  const BigInt &Usual = Limits[std::min<size_t>(Limits.size() - 1, 1)];
  std::optional<Plan> Best;
  auto Try = [&](int Scale, bool Policy::*Feature = nullptr) {
    Policy P{Method, Scale, Usual, Limits.back(), Usual};
    if (Feature)
      P.*Feature = true;
    if (Plan Trial = followPolicy(G, P, Costs,
                                  G.Ring.IsBinary && G.Lazy ? blockLimits(G)
                                                            : ChannelLimits());
        !Best || Trial.Cost < Best->Cost)
      Best = std::move(Trial);
  };
  bool Scales = Method == Strategy::Montgomery;
  for (int Scale = Scales; Scale >= 0; --Scale) {
    Try(Scale);
    if (any_of(G.Nodes, std::mem_fn(&Node::Accumulates)))
      Try(Scale, &Policy::Accumulates);
  }
  if (Scales && G.kernelModulus())
    Try(0, &Policy::ScalesFactors);
  // Shoup's remainder needs a spare bit.
  else if (Scales && widthOf(G.Modulus) < G.runTimeRadix() &&
           G.runTimeRadix() <= G.target().wordBits())
    Try(0, &Policy::UsesShoup);
  return std::move(*Best);
}

/// Each long kernel that is not shared takes room in the processor's caches.
static double costWithCode(const Plan &P) {
  constexpr double PerKernel = 0.003;
  constexpr unsigned LongBits = 256;
  SmallPtrSet<const KernelSpec *, 16> Kernels;
  for (const Plan::Item &Each : P.Items)
    if (Each.Spec && Each.Spec->Modulus.bits() > LongBits)
      Kernels.insert(Each.Spec);
  return P.Cost * (1 + PerKernel * Kernels.size());
}

Plan refinePlan(Region &G, Plan Best, KernelCosts &Costs) {
  SmallVector<BigInt> Limits = usefulLimits(G);
  if (Limits.size() == 1)
    return Best;
  auto Try = [&](const Policy &P,
                 const ChannelLimits &Channels = ChannelLimits()) {
    Plan Trial = followPolicy(G, P, Costs, Channels);
    bool IsBetter = costWithCode(Trial) < costWithCode(Best);
    if (IsBetter)
      Best = std::move(Trial);
    return IsBetter;
  };
  Policy Chosen = *Best.Followed;
  auto TryLimits = [&] {
    bool Improved = false;
    for (const BigInt &Product : Limits)
      for (const BigInt &Sum : {Product, Limits.back()})
        for (const BigInt &Rest : {Product, Sum}) {
          Chosen.ProductLimit = Product;
          Chosen.SumLimit = Sum;
          Chosen.RestLimit = Rest;
          Improved |= Try(Chosen);
        }
    return Improved;
  };
  TryLimits();
  if (options().ShareReductions && G.kernelModulus() && deferProducts(G) &&
      !TryLimits())
    for (Node &N : G.Nodes)
      N.Deferred = N.IsStaged = false;
  Try(Policy(*Best.Followed), reachedLimits(G, Best));
  return Best;
}

} // namespace modfold
