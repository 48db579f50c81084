// How long a stretch takes as scalar code and as vector code.

#include "modfold/Vector/Packs/Packing.h"

using namespace llvm;
using namespace modfold::lanes;

namespace modfold {

/// For one limb of a gather, and for one word between a register and a lane.
static constexpr LaneCost Permute{2, 20}, Transfer{4, 32};

static unsigned timeOf(const KernelSpec &Spec, const Region &G,
                       KernelCosts &Costs) {
  // Carry chains and spills hold scalar kernels to under three units a cycle.
  return Costs.lookup(Spec, G.target()).Cost * 5 / 3;
}

unsigned scalarTime(const Products &Work, const Plan &Draft,
                    KernelCosts &Costs) {
  const Region &G = Work.G;
  SmallPtrSet<const Instruction *, 32> Sums;
  unsigned Time = 0;
  for (unsigned Index : Work.Replaced.set_bits())
    if (const Node &N = G.Nodes[Index]; !N.Via)
      Sums.insert(N.At.Before);
    else if (isa<SelectInst>(N.Source))
      Time += 2 * divideCeil(G.bound().bits(), 64);
  for (const Plan::Item &Item : Draft.Items)
    if (Item.Spec && Sums.contains(Item.At.Before))
      Time += timeOf(*Item.Spec, G, Costs);
  return Time;
}

namespace {

/// Prices each step by the kernel that it will usually get.
class StepTimer {
public:
  StepTimer(const Packing &Steps, const LaneLayout &Layout, bool OverR)
      : Steps(Steps), Layout(Layout), OverR(OverR),
        Product(*buildProduct(Layout, /*IsSquare=*/false, OverR)) {}
  LaneCost of(const PackStep &Step) const;

private:
  LaneCost ofSum(ArrayRef<Gather> Gathers) const;

  const Packing &Steps;
  const LaneLayout &Layout;
  bool OverR;
  LaneKernel Product;
};

} // namespace

LaneCost StepTimer::ofSum(ArrayRef<Gather> Gathers) const {
  SmallVector<Summand> Summands;
  for (const Gather &G : Gathers) {
    bool IsLoose = any_of(G.Packs, [&](unsigned Pack) {
      return is_contained({PackStep::Multiply, PackStep::Carry},
                          Steps.Steps[Pack].Op);
    });
    Summands.push_back(
        {IsLoose ? Product.result() : tightFormat(Layout),
         {*min_element(G.Coefficients), *max_element(G.Coefficients)}});
  }
  // If the limbs must first be carried, that takes about as long as a product.
  LaneCost Cost =
      costOfTightSum(Layout, Summands).value_or(estimateCost(Product));
  return {Cost.Work + Permute.Work * Layout.Limbs * unsigned(Gathers.size()),
          Cost.Latency + Permute.Latency};
}

LaneCost StepTimer::of(const PackStep &Step) const {
  switch (Step.Op) {
  case PackStep::Enter:
    return estimateCost(
        buildEntry(Layout, Layout.Modulus.bits() + 1).value_or(Product));
  case PackStep::Carry:
    return {};
  case PackStep::Multiply:
    return estimateCost(
        Step.Operands.size() == 2 ? Product
        : Step.Factor ? buildMultiple(Layout, *Step.Factor).value_or(Product)
                      : *buildProduct(Layout, /*IsSquare=*/true, OverR));
  case PackStep::Combine:
  case PackStep::Leave:
    return ofSum(Step.Gathers);
  }
  llvm_unreachable("every step has a time");
}

unsigned vectorTime(const Packing &Steps, const Products &Work,
                    const LaneLayout &Layout, unsigned Percent,
                    const Plan &Draft, KernelCosts &Costs) {
  const Policy &P = *Draft.Followed;
  StepTimer Timer(Steps, Layout, P.Scale);
  unsigned Settling = timeOf({P.Method,
                              Layout.Modulus,
                              0,
                              {tightFormat(Layout).max()},
                              {{1, {0}}},
                              P.ProductLimit},
                             Work.G, Costs);
  unsigned Total = 0, Outside = 0, Longest = 0;
  std::vector<unsigned> Ready(Steps.Steps.size());
  for (auto [Pack, Step] : enumerate(Steps.Steps)) {
    LaneCost Cost = Timer.of(Step);
    bool Leaves = Step.Op == PackStep::Leave;
    for (std::optional<unsigned> Number : Step.Numbers)
      if (Number && (Leaves || !Work.G.Nodes[Steps.Inputs[*Number]].constant()))
        Cost.Work += Transfer.Work * divideCeil(Layout.Modulus.bits(), 64) +
                     Leaves * Settling;
    if (Step.Numbers.empty())
      Cost.Work = Cost.Work * Percent / 100;
    else
      Cost.Latency += Transfer.Latency;
    unsigned Time = std::max(Cost.Work, Cost.Latency), Start = 0;
    if (Step.Where != PackStep::InBlock) {
      Outside += Time;
      continue;
    }
    for (unsigned Operand : Step.Operands)
      Start = std::max(Start, Ready[Operand]);
    for (const Gather &G : Step.Gathers)
      Start = std::max({Start, Ready[G.Packs.front()], Ready[G.Packs.back()]});
    Ready[Pack] = Start + Time;
    Longest = std::max(Longest, Ready[Pack]);
    Total += Cost.Work;
  }
  return std::max(Total, Longest) + std::min(Total, Longest) / 8 +
         Outside / AssumedIterations;
}

} // namespace modfold
