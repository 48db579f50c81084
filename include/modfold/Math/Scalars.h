// Arithmetic on the coefficients of sums, which are integers or polynomials
// over GF(2).

#ifndef MODFOLD_MATH_SCALARS_H
#define MODFOLD_MATH_SCALARS_H

#include "modfold/Math/Binary.h"

namespace modfold {

struct Scalars {
  /// Zero if it is not known.
  BigInt Modulus;
  bool IsBinary = false;

  BigInt add(const BigInt &X, const BigInt &Y) const {
    return IsBinary ? binary::add(X, Y) : X + Y;
  }
  BigInt negate(const BigInt &X) const { return IsBinary ? X : -X; }
  /// The result is congruent to the product.
  BigInt multiply(const BigInt &X, const BigInt &Y) const {
    return IsBinary ? reduce(binary::multiply(X, Y)) : X * Y;
  }
  /// The least residue.
  BigInt reduce(const BigInt &X) const {
    return IsBinary           ? binary::reduce(X, Modulus)
           : Modulus.isZero() ? X
                              : X % Modulus;
  }
  /// One more than the greatest of those.
  BigInt bound() const {
    return IsBinary ? BigInt::powerOfTwo(binary::degree(Modulus)) : Modulus;
  }
};

} // namespace modfold

#endif
