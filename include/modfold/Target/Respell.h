// The last touches to vector code, for the back end.

#ifndef MODFOLD_TARGET_RESPELL_H
#define MODFOLD_TARGET_RESPELL_H

namespace llvm {
class Function;
} // namespace llvm

namespace modfold {

/// The back end has quick code for some operations on lanes, but sees them only
/// in a spelling that InstCombine would undo.
void respellLanes(llvm::Function &F);

/// Keeps the back end from using SVE on vectors of a fixed length, which the
/// proof of constant time could not follow.
void keepToNEON(llvm::Function &F);

} // namespace modfold

#endif
