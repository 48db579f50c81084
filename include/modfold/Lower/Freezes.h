// LLVM 22's instruction selector moves each freeze towards the roots of its
// block, and crashes where three of them meet on the way.

#ifndef MODFOLD_LOWER_FREEZES_H
#define MODFOLD_LOWER_FREEZES_H

namespace llvm {
class BasicBlock;
} // namespace llvm

namespace modfold {

/// Freezes those roots instead, once each.
void freezeRoots(llvm::BasicBlock &Block);

} // namespace modfold

#endif
