// Chooses the steps by which a kernel meets its specification.

#ifndef MODFOLD_KERNEL_BUILDRECIPE_H
#define MODFOLD_KERNEL_BUILDRECIPE_H

#include "modfold/Math/Recipe.h"

namespace modfold {

/// The cheapest recipe found for \p Spec on limbs of \p LimbBits, at most 64.
/// Every well-formed specification has one.
Recipe buildRecipe(const KernelSpec &Spec, unsigned LimbBits);

/// About one unit for each machine instruction.
unsigned estimateCost(const Recipe &R, unsigned LimbBits);

} // namespace modfold

#endif
