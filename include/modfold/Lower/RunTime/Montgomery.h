// Montgomery's product for a modulus M of several tiles, which may be zero,
// even or short. When it is zero the results mean nothing, but nothing traps.
//
// When M is even R is 1, and a product is reduced by division. When M is odd R
// is a power of two above it, which depends only on M's type and length.

#ifndef MODFOLD_LOWER_RUNTIME_MONTGOMERY_H
#define MODFOLD_LOWER_RUNTIME_MONTGOMERY_H

#include "modfold/Lower/RunTime/Division.h"
#include "modfold/Lower/RunTime/Product.h"

namespace modfold::loops {

/// The exponent of R, for an odd modulus with \p Length words in use.
unsigned radixBits(const llvm::Function &F, Tiling Shape, unsigned Length);

/// Writes R^2 modulo M.
void squareRadix(ArrayBuilder &W, llvm::Value *Out, llvm::Value *M,
                 const DivisorTable &Table);

/// Writes X * Y / R modulo M. X and Y are below M, and \p Inverse points to
/// -1 / M modulo a word.
void multiplyResidues(ArrayBuilder &W, llvm::Value *Out, llvm::Value *X,
                      llvm::Value *Y, llvm::Value *M, const DivisorTable &Table,
                      llvm::Value *Inverse);

} // namespace modfold::loops

#endif
