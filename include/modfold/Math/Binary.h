// Polynomials over GF(2). Bit i of a number is the coefficient of x^i, and the
// sum of two is their exclusive or.

#ifndef MODFOLD_MATH_BINARY_H
#define MODFOLD_MATH_BINARY_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/SmallVector.h"
#include <random>

namespace modfold::binary {

inline unsigned degree(const BigInt &X) { return X.bits() - 1; }
unsigned weight(const BigInt &X);
/// The exponents of the terms of \p X, rising.
llvm::SmallVector<unsigned> exponents(const BigInt &X);
BigInt random(std::mt19937_64 &Source, unsigned Bits);

BigInt add(const BigInt &X, const BigInt &Y);
BigInt multiply(const BigInt &X, const BigInt &Y);
/// The quotient and the remainder.
std::pair<BigInt, BigInt> divide(const BigInt &X, const BigInt &F);
/// X / x^Exponent modulo \p F, which has a constant term unless that is zero.
BigInt reduce(const BigInt &X, const BigInt &F, unsigned Exponent = 0);
/// 1 / X modulo \p F, if there is one.
std::optional<BigInt> inverse(const BigInt &X, const BigInt &F);
/// The e nearest to zero for which x^e is \p X modulo \p F, if it is near.
std::optional<int> logarithm(const BigInt &X, const BigInt &F);
/// 1 / F modulo x^Bits.
BigInt inverseSeries(const BigInt &F, unsigned Bits);

/// As in "x^8 + x^4 + x^3 + x + 1".
std::string readable(const BigInt &F);

} // namespace modfold::binary

#endif
