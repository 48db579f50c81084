// One Montgomery multiplication across the 52-bit lanes of AVX-512 IFMA.

#ifndef MODFOLD_LOWER_RUNTIME_IFMA_H
#define MODFOLD_LOWER_RUNTIME_IFMA_H

#include "modfold/Lower/RunTime/Arrays.h"

namespace modfold::loops::ifma {

constexpr unsigned LimbBits = 52;

/// Whether \p F may use IFMA, and gains by it on a modulus
/// of \p Words.
bool isProfitable(const llvm::Function &F, unsigned Words);

/// Writes X * Y / 2^(52 * Limbs) modulo M to \p Out. The arrays have \p Words
/// each. M is odd and has at most \p Limbs limbs, X and Y are below it, and
/// \p Inverse is -1 / M modulo 2^64.
void multiply(ArrayBuilder &W, llvm::Value *Out, llvm::Value *X, llvm::Value *Y,
              llvm::Value *M, unsigned Words, llvm::Value *Limbs,
              llvm::Value *Inverse);

} // namespace modfold::loops::ifma

#endif
