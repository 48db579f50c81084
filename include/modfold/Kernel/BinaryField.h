// Word programs for arithmetic modulo a polynomial over GF(2).

#ifndef MODFOLD_KERNEL_BINARYFIELD_H
#define MODFOLD_KERNEL_BINARYFIELD_H

#include "modfold/Math/KernelSpec.h"
#include "modfold/Math/WordProgram.h"

namespace modfold {

/// \p Price is that of a carry-less product of two words, where a shift or an
/// exclusive or costs 1.
word::Program binaryProgram(const KernelSpec &Spec, unsigned WordBits,
                            unsigned Price);

/// A program on bytes, if \p Spec is arithmetic in a field of 256 elements.
std::optional<word::Program> byteProgram(const KernelSpec &Spec);

} // namespace modfold

#endif
