// The code that replaces an exponentiation. It is ordinary IR, so the lift
// chooses its reductions along with all the others.

#ifndef MODFOLD_PREPARE_POWERS_EMIT_H
#define MODFOLD_PREPARE_POWERS_EMIT_H

#include "modfold/IR/Helpers.h"
#include "modfold/Math/AdditionChain.h"
#include "modfold/Prepare/Powers/Facts.h"

namespace modfold {

/// \p X modulo \p M, as wide as M. The remainder is taken in a wide type.
llvm::Value *emitResidue(llvm::IRBuilderBase &B, llvm::Value *X,
                         const BigInt &M);

/// A power of the residue \p X, in the ring of \p Like. One loop reads the
/// steps from a table, so the size of the code does not depend on the exponent.
llvm::Value *emitChain(llvm::IRBuilderBase &B, llvm::Value *X,
                       const AdditionChain &Chain, const Power &Like);

/// The time that an inversion takes, in modular products.
unsigned inversionCost(const BigInt &Prime, unsigned WordBits);

/// An internal function, for \p Caller's CPU, from a residue to its inverse.
/// Both are as wide as the prime and below it, and zero gives zero.
llvm::Function *inversionFor(const BigInt &Prime, llvm::Function &Caller,
                             Helpers &Shared);

} // namespace modfold

#endif
