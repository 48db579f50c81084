// Montgomery reduction and modular addition for a modulus M that is an IR value
// or an array. Results are below M. Nothing here branches on data.

#ifndef MODFOLD_LOWER_RUNTIME_MONTGOMERY_H
#define MODFOLD_LOWER_RUNTIME_MONTGOMERY_H

#include "modfold/Lower/RunTime/Product.h"

namespace modfold::dynamic {

/// The constant that the reductions below take as Inverse, for an odd \p M of
/// whole words.
llvm::Value *montgomeryInverse(Emitter &B, llvm::Value *M);

// On values. R is 2 to the width of M.

/// T / R modulo M, for T below M * R.
llvm::Value *montgomeryReduce(Emitter &B, llvm::Value *T, llvm::Value *M,
                              llvm::Value *Inverse);
/// For X + Y below 2M.
llvm::Value *addModulo(Emitter &B, llvm::Value *X, llvm::Value *Y,
                       llvm::Value *M);
/// For X and Y below M.
llvm::Value *subtractModulo(Emitter &B, llvm::Value *X, llvm::Value *Y,
                            llvm::Value *M);

// The same on arrays as long as M, and T twice as long. They destroy T and
// Scratch.

void montgomeryReduce(Emitter &B, llvm::Value *Out, llvm::Value *T,
                      const TiledArray &M, llvm::Value *Inverse);
/// \p Scratch may be \p Y.
void addModulo(Emitter &B, llvm::Value *Out, llvm::Value *X, llvm::Value *Y,
               const TiledArray &M, llvm::Value *Scratch);
void subtractModulo(Emitter &B, llvm::Value *Out, llvm::Value *X,
                    llvm::Value *Y, const TiledArray &M, llvm::Value *Scratch);

} // namespace modfold::dynamic

#endif
