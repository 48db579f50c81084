// Polynomials over GF(2). Bit i of a number is the coefficient of x^i, and the
// sum of two is their exclusive or.

#ifndef MODFOLD_MATH_BINARY_H
#define MODFOLD_MATH_BINARY_H

#include "modfold/Math/BigInt.h"
#include <random>

namespace modfold::binary {

/// Two different maps of degree at most two disagree on a quarter of all
/// inputs. So this many random ones miss that with a chance below 2^-100.
constexpr unsigned Trials = 256;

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
/// 1 / F modulo x^Bits.
BigInt inverseSeries(const BigInt &F, unsigned Bits);

/// As in "x^8 + x^4 + x^3 + x + 1".
std::string readable(const BigInt &F);

} // namespace modfold::binary

#endif
