// Rewrites wide IR into the few basic operations that the splitter knows.

#ifndef MODFOLD_LOWER_BASICS_H
#define MODFOLD_LOWER_BASICS_H

namespace llvm {
class Function;
class IntrinsicInst;
class Value;
} // namespace llvm

namespace modfold {

/// Writes minima, rotations, overflow checks and the like with plain wide
/// instructions. Byte swaps, bit reversals and population counts stay.
void expandWideIntrinsics(llvm::Function &F);
/// The same for one call, of any width. Null if it stays.
llvm::Value *expandIntrinsic(llvm::IntrinsicInst &Call);

/// Replaces the divisions of words by constants that the back end would leave
/// to a divide instruction or a routine. Returns whether there were any.
bool multiplyByReciprocals(llvm::Function &F);
/// Does so for the signed remainders that were kept short for lanes, so that no
/// modulus is left to divide by.
void multiplyOutShortRemainders(llvm::Function &F);

/// Turns each multiplication wider than \p NativeBits into a Plain kernel.
void convertProducts(llvm::Function &F, unsigned NativeBits);

} // namespace modfold

#endif
