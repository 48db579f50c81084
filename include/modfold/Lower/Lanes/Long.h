// One long Montgomery product, whose limbs are the lanes. It is a loop around a
// checked row.

#ifndef MODFOLD_LOWER_LANES_LONG_H
#define MODFOLD_LOWER_LANES_LONG_H

#include "modfold/Lower/RunTime/Arrays.h"

namespace modfold::loops {

/// Whether \p F gains by this on a modulus of \p Words.
bool fillsLanes(const llvm::Function &F, unsigned Words);

/// Writes X * Y / R modulo M to \p Out, where R has \p Limbs of the
/// multiplier's length. The arrays have \p Words each. M is odd and below R /
/// 2, X and Y are below it, and \p Inverse is -1 / M modulo 2^64.
void multiplyInLanes(ArrayBuilder &W, llvm::Value *Out, llvm::Value *X,
                     llvm::Value *Y, llvm::Value *M, unsigned Words,
                     llvm::Value *Limbs, llvm::Value *Inverse);

} // namespace modfold::loops

#endif
