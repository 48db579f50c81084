// Schoolbook multiplication as loops whose digits are tiles.

#ifndef MODFOLD_LOWER_RUNTIME_PRODUCT_H
#define MODFOLD_LOWER_RUNTIME_PRODUCT_H

#include "modfold/Lower/RunTime/Arrays.h"

namespace modfold::loops {

/// An array whose length may be known only at run time.
struct TiledArray {
  llvm::Value *Array;
  unsigned TileWords;
  llvm::Value *Tiles;
  /// A bound on that, which only a square needs.
  unsigned MaxTiles = 0;

  llvm::Value *at(ArrayBuilder &W, llvm::Value *Index) const {
    return W.at(Array, Index, TileWords);
  }
  WordValues tile(ArrayBuilder &W, llvm::Value *Index) const {
    return W.load(at(W, Index), TileWords);
  }
};

/// Adds Factor * X to \p Sum, from tile \p First of both upwards. The carry in
/// and the carry that is returned are as long as \p Factor.
WordValues addRow(ArrayBuilder &W, llvm::Value *Sum, const TiledArray &X,
                  llvm::Value *First, const WordValues &Factor,
                  const WordValues &Carry);

/// Writes X * Y to \p Out, as a square if they are the same array. With
/// \p WantedWords, the words of \p Out above that many mean nothing.
void multiplyArrays(ArrayBuilder &W, llvm::Value *Out, const TiledArray &X,
                    const TiledArray &Y,
                    std::optional<unsigned> WantedWords = std::nullopt);

/// The same for arrays of fixed lengths, where \p Out has only \p Words.
void multiplyLong(ArrayBuilder &W, llvm::Value *Out, unsigned Words,
                  llvm::Value *X, Tiling ShapeX, llvm::Value *Y, Tiling ShapeY);

} // namespace modfold::loops

#endif
