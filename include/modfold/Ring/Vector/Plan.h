// A region as steps on packs. A pack is one vector for each limb, and holds a
// different number in each lane.

#ifndef MODFOLD_RING_VECTOR_PLAN_H
#define MODFOLD_RING_VECTOR_PLAN_H

#include "modfold/Kernel/LaneField.h"
#include "modfold/Ring/Vector/Region.h"
#include "llvm/IR/Instructions.h"
#include <memory>

namespace modfold::lanes {

using SharedKernel = std::shared_ptr<const LaneKernel>;

/// What one lane of a gather takes. Indices count through both packs.
struct Pick {
  int Coefficient = 0;
  unsigned Index = 0;
  /// If this is given and true, the index is IndexIfTrue.
  llvm::Value *Condition = nullptr;
  unsigned IndexIfTrue = 0;
};

/// One summand of each lane's sum: a permute of one or two packs.
struct Gather {
  llvm::SmallVector<unsigned, 2> Packs;
  llvm::SmallVector<Pick, 8> Picks;
};

/// Step N defines pack N.
struct PackStep {
  enum Kind {
    /// From the integers in Values.
    Enter,
    /// A phi of Operands: the pack that enters the loop, and the next one.
    Carry,
    /// The sum of Gathers.
    Combine,
    /// The product of Operands.
    Multiply,
    /// The sum of Gathers, as integers that replace the calls in Values.
    Leave,
  };
  enum Place { BeforeLoop, InBlock, AfterLoop };

  Kind Op;
  Place Where = InBlock;
  /// By lane. An idle lane is null, or past the end.
  llvm::SmallVector<llvm::Value *, 8> Values;
  llvm::SmallVector<Gather, 0> Gathers;
  llvm::SmallVector<unsigned, 2> Operands;
  /// The scalar phi that each lane carries, or null.
  llvm::SmallVector<llvm::PHINode *, 0> Phis;
  /// Null for a phi.
  SharedKernel Kernel;
  LimbFormat Format;
};

struct Plan {
  unsigned Lanes;
  std::vector<PackStep> Steps;
};

/// A layout and the kernels that all its plans share.
struct LaneField {
  LaneLayout Layout;
  SharedKernel Product, Square;

  static std::optional<LaneField> choose(const BigInt &Modulus, unsigned RBits);
};

/// Sums or products that can be worked out at once, by lane.
using Round = llvm::SmallVector<unsigned, 8>;

/// Orders the sums and products among \p Nodes, the longest chain first.
std::vector<Round> scheduleRounds(const RingGraph &Graph,
                                  llvm::ArrayRef<unsigned> Nodes,
                                  unsigned Lanes);

/// Nothing if a kernel is missing.
std::optional<Plan> planRegion(const Region &R, const LaneField &Field,
                               unsigned Lanes);

/// The scalar sum that brings a number in \p Words within the format of the
/// kernel \p Replaced.
RingOp exitSum(const llvm::Value *Replaced, const LimbFormat &Words);

} // namespace modfold::lanes

#endif
