// Finds out whether a circuit is arithmetic modulo a polynomial.

#ifndef MODFOLD_PREPARE_BINARY_FIT_H
#define MODFOLD_PREPARE_BINARY_FIT_H

#include "modfold/Math/KernelSpec.h"
#include "modfold/Prepare/Binary/Circuit.h"

namespace modfold::binary {

/// A kernel that equals \p Output. Its operands are the low bits of the
/// circuit's inputs, and an input that plays no part has none.
std::optional<KernelSpec> fit(const Circuit &Gates, Bits Output);

} // namespace modfold::binary

#endif
