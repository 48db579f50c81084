// Keeps LLVM from seeing that a word is a mask. It would turn the mask into a
// select, and the select into a branch. This applies to every file.
//
//   x & -bit   =>   x & modfold.mask(-bit)   =>   x & (-bit ^ modfold.zero())
//
// LLVM can vectorise the last form. modfold-harden then makes a barrier of it.

#ifndef MODFOLD_PREPARE_MASKS_H
#define MODFOLD_PREPARE_MASKS_H

#include "llvm/IR/Module.h"

namespace modfold {

/// The first step, on IR that LLVM has not simplified.
void hideMasks(llvm::Module &M);

/// Frees the masks and the public values that have become constants.
bool foldMasks(llvm::Function &F);

/// The second step, after inlining. A function with field arithmetic gets its
/// masks back for the idioms, and is hardened as a whole. Before a link, a word
/// that may yet turn out to be a mask stays hidden too. The values that were
/// declared public come back here as well.
bool sealMasks(llvm::Module &M, bool IsBeforeLink = false);

} // namespace modfold

#endif
