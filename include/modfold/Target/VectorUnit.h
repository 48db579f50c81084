// Targets whose words are the lanes of a vector. A word program runs on all the
// lanes at once, each for another iteration of a loop.

#ifndef MODFOLD_TARGET_VECTORUNIT_H
#define MODFOLD_TARGET_VECTORUNIT_H

#include "modfold/Target/Target.h"

namespace modfold {

struct VectorUnit {
  /// Nothing if the loops of \p F are to stay scalar.
  static std::optional<VectorUnit> of(const llvm::Function &F);

  /// The targets that are worth trying for numbers of \p NumberBits. The first
  /// has limbs that fill their lanes. Zero asks for the field of bytes.
  llvm::SmallVector<const Target *, 2> targetsFor(unsigned NumberBits) const;
  /// The time of an instruction, where that of a scalar one is 1.
  double price() const { return Bits > 256 ? 1.8 : 1.2; }

  /// The length of a register.
  unsigned Bits;
  bool HasIFMA;
};

/// The back end has quick code for the high halves of lanes' products, but sees
/// them only in a shift by exactly the lanes' length. InstCombine would undo
/// this.
void exposeHighHalves(llvm::Function &F);

} // namespace modfold

#endif
