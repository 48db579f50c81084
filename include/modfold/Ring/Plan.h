// Decides everything about a region before any of it is
// rewritten: the strategy, the form of its values and how far each is reduced.

#ifndef MODFOLD_RING_PLAN_H
#define MODFOLD_RING_PLAN_H

#include "modfold/Ring/Region.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/StringMap.h"
#include <list>
#include <map>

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
  /// Among plain values, whether the channels that only hold factors, such as
  /// tables of twiddles, hold them times R.
  bool ScalesFactors = false;
  /// Among plain values, whether a factor that an inner loop does not change
  /// gets Shoup's quotient. A constant one is left to its recipe.
  bool UsesShoup = false;
};

using ChannelLimits = llvm::DenseMap<const Channel *, BigInt>;

struct Plan {
  /// A sum, a constant, or else the source of a leaf or join, or a packed
  /// value.
  struct Item {
    const Node *For;
    Site At;
    /// A constant is its Max.
    Format Held;
    bool IsConstant = false;
    const KernelSpec *Spec = nullptr;
    llvm::SmallVector<unsigned, 2> Operands;
  };

  /// Empty if the sums are left without a strategy, scales and bounds.
  std::optional<Policy> Followed;
  /// As in RingOp.
  unsigned RBits = 0;
  /// Each after its operands.
  std::vector<Item> Items;
  /// The item that each of the region's sinks takes.
  std::vector<unsigned> Results;
  double Cost = 0;
  /// The sums that no KernelCosts holds.
  std::list<KernelSpec> Specs;
};

/// The one cost model: what the recipe for a specification reaches and costs.
class KernelCosts {
public:
  struct Entry {
    /// With its limit lowered to what the recipe reaches.
    KernelSpec Spec;
    unsigned Cost;
  };
  const Entry &lookup(const KernelSpec &Spec, const Target &T);

private:
  std::map<const Target *, llvm::StringMap<Entry>> Known;
};

/// Makes \p Items the factors of \p T, by their places among the \p Operands of
/// its sum, which gains those that it lacks.
void addFactors(Term &T, llvm::ArrayRef<unsigned> Items,
                llvm::SmallVectorImpl<unsigned> &Operands);

/// Follows one policy. Channels are also kept within \p Limits.
Plan followPolicy(const Region &G, const Policy &P, KernelCosts &Costs,
                  const ChannelLimits &Limits = ChannelLimits());

/// One sum for each node, with open bounds if the region is lazy. Its cost is
/// that of dividing by a run-time modulus.
Plan leaveUnplanned(const Region &G);

/// The cheapest way to start on \p G with \p Method, which suits its modulus.
Plan draftPlan(const Region &G, Strategy Method, KernelCosts &Costs);
/// Searches on from a draft for the best limits. May defer products of \p G.
Plan refinePlan(Region &G, Plan Best, KernelCosts &Costs);

} // namespace modfold

#endif
