// Schoolbook multiplication as loops whose digits are tiles.

#ifndef MODFOLD_LOWER_RUNTIME_PRODUCT_H
#define MODFOLD_LOWER_RUNTIME_PRODUCT_H

#include "modfold/Lower/RunTime/Emitter.h"

namespace modfold::dynamic {

/// An array whose length may be known only at run time.
struct TiledArray {
  llvm::Value *Array;
  unsigned TileWords;
  llvm::Value *Tiles;

  llvm::Value *at(Emitter &B, llvm::Value *Index) const {
    return B.at(Array, Index, TileWords);
  }
  llvm::Value *tile(Emitter &B, llvm::Value *Index) const {
    return B.load(at(B, Index), TileWords);
  }
};

/// Adds Factor * X to \p Sum, from tile \p First of both upwards. The carry in
/// and the carry that is returned are as long as \p Factor.
llvm::Value *addRow(Emitter &B, llvm::Value *Sum, const TiledArray &X,
                    llvm::Value *First, llvm::Value *Factor,
                    llvm::Value *Carry);

/// Writes X * Y to \p Out, as a square if they are the same array. With
/// \p WantedWords, the words of \p Out above that many mean nothing.
void multiplyArrays(Emitter &B, llvm::Value *Out, const TiledArray &X,
                    const TiledArray &Y,
                    std::optional<unsigned> WantedWords = std::nullopt);

/// X * Y modulo 2^Bits, in a type of at most that width.
llvm::Value *multiplyInLoops(Emitter &B, llvm::Value *X, llvm::Value *Y,
                             unsigned Bits);

} // namespace modfold::dynamic

#endif
