// A stretch as steps on packs. A pack is a vector with a different number in
// each lane.

#ifndef MODFOLD_VECTOR_PACKS_PACKING_H
#define MODFOLD_VECTOR_PACKS_PACKING_H

#include "modfold/Kernel/LaneField.h"
#include "modfold/Ring/Plan.h"
#include "modfold/Vector/Packs/Products.h"

namespace modfold {

/// One summand of each lane's sum: a permute of one or two packs, and a small
/// coefficient. Indices count through both packs.
struct Gather {
  llvm::SmallVector<unsigned, 2> Packs;
  llvm::SmallVector<int, 8> Coefficients, Indices, IndicesIfTrue;
  llvm::Value *Condition = nullptr;
};

/// Step N defines pack N.
struct PackStep {
  enum Kind {
    /// From the inputs in Numbers.
    Enter,
    /// A phi of Operands: the pack that enters the loop, and the next one.
    Carry,
    /// The sum of Gathers.
    Combine,
    /// The product of Operands, or of one operand and Factor or itself.
    Multiply,
    /// The sum of Gathers, whose lanes are the exits in Numbers.
    Leave,
  };
  enum Place { BeforeLoop, InBlock, AfterLoop };

  Kind Op;
  Place Where = InBlock;
  /// By lane, the place among the inputs or the exits. An idle lane has none.
  llvm::SmallVector<std::optional<unsigned>, 8> Numbers;
  llvm::SmallVector<Gather, 0> Gathers;
  llvm::SmallVector<unsigned, 2> Operands;
  std::optional<BigInt> Factor;
  /// The scalar phi that each lane carries, or null.
  llvm::SmallVector<llvm::PHINode *, 0> Phis;
};

struct Packing {
  static Packing of(const Products &Work, unsigned Lanes);

  unsigned Lanes;
  /// The nodes that scalar code provides.
  llvm::SmallVector<unsigned> Inputs;
  std::vector<PackStep> Steps;
};

/// The time of what \p Work replaces in the scalar \p Draft, and the time of
/// \p Steps, whose work takes \p Percent of the estimate. Both are in quarters
/// of a cycle.
unsigned scalarTime(const Products &Work, const Plan &Draft,
                    KernelCosts &Costs);
unsigned vectorTime(const Packing &Steps, const Products &Work,
                    const lanes::LaneLayout &Layout, unsigned Percent,
                    const Plan &Draft, KernelCosts &Costs);

/// Puts packed nodes in the place of those that \p Work replaces. The nodes of
/// its region then have new numbers.
void replaceStretch(const Products &Work, Packing Steps,
                    const lanes::LaneLayout &Layout);

} // namespace modfold

#endif
