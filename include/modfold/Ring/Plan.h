// Decides everything about a region with a constant modulus before any of it is
// rewritten: the strategy, the form of its values and how far each is reduced.

#ifndef MODFOLD_RING_PLAN_H
#define MODFOLD_RING_PLAN_H

#include "modfold/Ring/Region.h"
#include "llvm/ADT/StringMap.h"

namespace modfold {

/// One way to compute a region.
struct Policy {
  Strategy Method;
  /// Values are held times R^Scale. Montgomery's method can also run on plain
  /// values, by converting one factor of each product.
  int Scale = 0;
  /// What a kernel may return when it multiplies and when it only adds, and
  /// what a phi, a parameter or memory may hold.
  BigInt ProductLimit, SumLimit, RestLimit;
  /// Whether accumulators stay at double length.
  bool Accumulates = false;
};

using ChannelLimits = llvm::DenseMap<const Channel *, BigInt>;

struct Plan {
  /// A kernel call, a constant, or else the source of a leaf or join.
  struct Item {
    const Node *For;
    Site At;
    BigInt Max;
    bool IsConstant = false;
    const KernelSpec *Spec = nullptr;
    llvm::SmallVector<unsigned, 2> Operands;
  };

  Policy Followed;
  /// Montgomery's R to the power of the scale.
  BigInt Unit = 1;
  /// Each after its operands.
  std::vector<Item> Items;
  /// The item that each of the region's sinks takes.
  std::vector<unsigned> Results;
  ChannelLimits ChannelMax;
  double Cost = 0;
};

/// The one cost model: what the recipe for a specification reaches and costs.
class KernelCosts {
public:
  struct Entry {
    /// With its limit lowered to what the recipe reaches.
    KernelSpec Spec;
    unsigned Cost;
  };
  const Entry &lookup(const KernelSpec &Spec, unsigned LimbBits);

private:
  llvm::StringMap<Entry> Known;
};

/// Follows one policy. Channels are also kept within \p Limits.
Plan followPolicy(const Region &G, const Policy &P, unsigned LimbBits,
                  KernelCosts &Costs, const ChannelLimits &Limits);

/// The cheapest plan found among \p Methods, which all suit the modulus. Unless
/// \p Lazy, every value is the least residue. May defer products of \p G.
Plan choosePlan(Region &G, llvm::ArrayRef<Strategy> Methods, bool Lazy,
                KernelCosts &Costs);

} // namespace modfold

#endif
