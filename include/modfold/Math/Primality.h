// The Baillie-PSW primality test. It accepts every prime, and no composite
// number is known to pass it.

#ifndef MODFOLD_MATH_PRIMALITY_H
#define MODFOLD_MATH_PRIMALITY_H

#include "modfold/Math/BigInt.h"

namespace modfold {

bool isPrime(const BigInt &N);

/// The two halves of the test, for odd \p N above 2. The first is Miller-Rabin
/// to base 2, and the second uses Selfridge's parameters.
bool isStrongProbablePrime(const BigInt &N);
bool isStrongLucasProbablePrime(const BigInt &N);

} // namespace modfold

#endif
