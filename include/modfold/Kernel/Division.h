// The straight-line steps of long division, with W = 2^WordBits. Each takes a
// divisor D of one or two words, whose top bit is set.
// docs/strategies/run-time-moduli.md derives their bounds. The checker has no
// specification for them, so the tests sweep short words.

#ifndef MODFOLD_KERNEL_DIVISION_H
#define MODFOLD_KERNEL_DIVISION_H

#include "modfold/Math/WordProgram.h"

namespace modfold::word {

/// From D, a word V such that W + V is below W^(Words + 1) / D by at most 3/2.
Program reciprocalProgram(unsigned WordBits, unsigned Words);

/// From U, D and V, the remainder of U / D and above it a word of quotient. U
/// has one word more than D, and is below D * W. For two words U / W may also
/// equal D. The quotient then saturates, and the remainder means nothing.
Program digitProgram(unsigned WordBits, unsigned Words);

} // namespace modfold::word

#endif
