// Rewrites wide IR into the few basic operations that the splitter knows.

#ifndef MODFOLD_LOWER_BASICS_H
#define MODFOLD_LOWER_BASICS_H

namespace llvm {
class Function;
} // namespace llvm

namespace modfold {

/// Writes minima, rotations, overflow checks and the like with plain wide
/// instructions. Byte swaps, bit reversals and population counts stay.
void expandWideIntrinsics(llvm::Function &F);

/// Turns each multiplication wider than \p NativeBits into a Plain kernel.
void convertProducts(llvm::Function &F, unsigned NativeBits);

} // namespace modfold

#endif
