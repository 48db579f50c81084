// Which memory each lane of a widened loop touches, and what must be checked at
// run time so that no lane depends on another.

#ifndef MODFOLD_VECTOR_LOOPS_LAYOUT_H
#define MODFOLD_VECTOR_LOOPS_LAYOUT_H

#include "modfold/Vector/Loops/Nest.h"

namespace llvm {
class AAResults;
} // namespace llvm

namespace modfold {

/// Neighbouring elements, which are read and written as one vector.
struct Run {
  int First, Length;
  bool IsWritten;
};

/// The accesses to one array that keep their distances from each other.
struct Family {
  /// An address of the first iteration, from which elements are counted, and
  /// the bytes by which each iteration of the outer loop moves it.
  const llvm::SCEV *Origin, *Stride;
  llvm::IntegerType *Element;
  llvm::Align Alignment;
  /// The element for each lane. If the stride is not a constant, this leaves
  /// out its multiples.
  llvm::MapVector<llvm::Instruction *, llvm::SmallVector<int, 16>> Accesses;
  /// IsPeriodic is as in Progression.
  bool IsRegular, IsPeriodic, IsWritten = false;
  /// Whether an access is in an arm. All are then made where they stand, each
  /// on a whole vector, and there are no runs.
  bool IsMasked = false;
  /// Empty if the elements are scattered, and are taken one at a time.
  llvm::SmallVector<Run, 2> Runs;

  int elementSize() const { return Element->getBitWidth() / 8; }
  bool isScattered() const { return Runs.empty() && !IsMasked; }
  /// The runs that \p Access spans: one for a store, and up to two for a load.
  llvm::ArrayRef<Run> runsOf(llvm::Instruction *Access) const;
};

struct Layout {
  static Attempt<Layout> of(const Nest &Loops, unsigned Lanes,
                            llvm::ScalarEvolution &SE,
                            llvm::AAResults &Aliases);

  unsigned Lanes;
  /// The iterations of the outer loop in one vector.
  unsigned Together;
  llvm::SmallVector<Family, 4> Families;

  /// Holds if the first address is not above the second.
  struct Order {
    const llvm::SCEV *Low, *High;
  };
  struct Overlap {
    unsigned First, Second;
    /// If this holds, the stores stay behind the loads and the two may meet.
    std::optional<Order> Trails;
  };
  /// The families that must be apart, and are not known to be.
  llvm::SmallVector<Overlap> Overlaps;
};

} // namespace modfold

#endif
