// Constant-time inversion modulo an odd prime, after Bernstein and Yang, "Fast
// constant-time gcd computation and modular inversion" (CHES 2019).
// docs/algebra.md derives the bounds.

#ifndef MODFOLD_PREPARE_POWERS_DIVSTEPS_H
#define MODFOLD_PREPARE_POWERS_DIVSTEPS_H

#include "modfold/IR/Helpers.h"
#include "modfold/Math/BigInt.h"

namespace llvm {
class Function;
} // namespace llvm

namespace modfold {

/// The time that an inversion takes, in modular products.
unsigned inversionCost(const BigInt &Prime, unsigned WordBits);

/// An internal function, for \p Caller's CPU, from a residue to its inverse.
/// Both are as wide as the prime and below it, and zero gives zero.
llvm::Function *inversionFor(const BigInt &Prime, llvm::Function &Caller,
                             Helpers &Shared);

} // namespace modfold

#endif
