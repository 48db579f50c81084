// The code that replaces an exponentiation. It is ordinary IR, so the lift
// chooses its reductions along with all the others.

#ifndef MODFOLD_PREPARE_POWERS_EMIT_H
#define MODFOLD_PREPARE_POWERS_EMIT_H

#include "modfold/Math/AdditionChain.h"
#include "modfold/Prepare/Powers/Facts.h"

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace modfold {

/// \p X modulo \p M, as wide as M. The remainder is taken in a wide type.
llvm::Value *emitResidue(llvm::IRBuilderBase &B, llvm::Value *X,
                         const BigInt &M);

/// A power of the residue \p X, in the ring of \p Like. One loop reads the
/// steps from a table, so the size of the code does not depend on the exponent.
llvm::Value *emitChain(llvm::IRBuilderBase &B, llvm::Value *X,
                       const AdditionChain &Chain, const Power &Like);

} // namespace modfold

#endif
