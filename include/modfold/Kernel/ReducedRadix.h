// The representation in which a limb leaves some bits of its word spare, so
// that a column of products adds up with no carry flag.

#ifndef MODFOLD_KERNEL_REDUCEDRADIX_H
#define MODFOLD_KERNEL_REDUCEDRADIX_H

#include "modfold/Math/Recipe.h"
#include "modfold/Math/WordProgram.h"

namespace modfold {

/// \p R must have been built for limbs of \p LimbBits, which is at least 2 and
/// leaves at least 4 bits of a word spare. No word reaches its top bit. A
/// square takes fewer products if the multiplier accepts doubled limbs.
word::Program reducedRadix(const Recipe &R, unsigned WordBits,
                           unsigned LimbBits, bool DoublesLimbs = true);

} // namespace modfold

#endif
