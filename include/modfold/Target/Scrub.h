// Clears what a call has left behind.

#ifndef MODFOLD_TARGET_SCRUB_H
#define MODFOLD_TARGET_SCRUB_H

#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// Whether the target has the assembly, and the registers to keep a \p Result.
bool canScrub(const llvm::Function &F, unsigned ResultWords);

/// Zeroes at least \p Depth bytes below the stack pointer, and every register
/// that a callee may change, but for the words in \p Kept. It is one piece of
/// assembly, since a loop in IR would spill the result at -O0.
void scrub(llvm::IRBuilderBase &B, llvm::Value *Depth,
           llvm::MutableArrayRef<llvm::Value *> Kept);

} // namespace modfold

#endif
