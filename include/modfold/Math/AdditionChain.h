// Short sequences of squarings and multiplications that reach a given power.

#ifndef MODFOLD_MATH_ADDITIONCHAIN_H
#define MODFOLD_MATH_ADDITIONCHAIN_H

#include "modfold/Math/BigInt.h"
#include <vector>

namespace modfold {

/// Value 0 is the base, and step i makes value i + 1. The power is the last
/// value, squared FinalSquarings times.
struct AdditionChain {
  /// Squares one earlier value repeatedly, then multiplies it by another.
  struct Step {
    unsigned Source, Squarings, Factor;
  };
  std::vector<Step> Steps;
  unsigned FinalSquarings = 0;

  /// The number of squarings and multiplications.
  unsigned length() const;
};

/// Combines sliding windows with runs of ones. \p Exponent is positive.
AdditionChain findChain(const BigInt &Exponent);

} // namespace modfold

#endif
