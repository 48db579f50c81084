// Word programs for a modulus m of one word that is known only at run time. R
// is 2^WordBits. There is no specification for the checker to compare them
// with, so the tests try all their inputs on short words.

#ifndef MODFOLD_KERNEL_WORDMODULUS_H
#define MODFOLD_KERNEL_WORDMODULUS_H

#include "modfold/Math/WordProgram.h"

namespace modfold::word {

/// Every result is below m.
enum class Modular {
  /// Of x, y and m, where x and y are below m.
  Add,
  Subtract,
  /// Of any x, m and (R - 1) / m.
  Remainder,
  /// x * y / R, of x, y, an odd m and 1 / m modulo R. One factor is below m.
  Product,
};

Program modularProgram(Modular Operation, unsigned WordBits);

} // namespace modfold::word

#endif
