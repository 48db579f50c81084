// The representation in which every limb is a whole word.

#ifndef MODFOLD_KERNEL_FULLRADIX_H
#define MODFOLD_KERNEL_FULLRADIX_H

#include "modfold/Math/Recipe.h"
#include "modfold/Math/WordProgram.h"

namespace modfold {

/// The order in which partial products are added up.
enum class Scanning {
  /// A column at a time, for machines with no carry flag.
  Columns,
  /// A row at a time: a carry chain for the low halves, then one for the high.
  Rows,
  /// Rows with the two chains interleaved, for machines with two carry flags.
  InterleavedRows,
  /// Rows of a * b + c + d. Only here does a multiplication have addends.
  FusedRows,
  /// Products at even and at odd columns go to separate totals, where they lie
  /// end to end. For machines that add a whole product to a pair of registers.
  PairedRows,
};

/// \p R must have been built for limbs of \p WordBits, from 2 to 64.
word::Program fullRadix(const Recipe &R, unsigned WordBits, Scanning Order);

} // namespace modfold

#endif
