// Splits a function's wide values into words.

#ifndef MODFOLD_LOWER_SPLIT_H
#define MODFOLD_LOWER_SPLIT_H

#include "modfold/Lower/Kernels.h"

namespace llvm {
class Instruction;
class PHINode;
} // namespace llvm

namespace modfold {

/// The back end already does sums, products and constant shifts of two words
/// well and without branches, so those stay whole.
inline unsigned nativeBits(const Target &T) { return 2 * T.wordBits(); }

bool needsLowering(const llvm::Instruction &I);
/// Whether \p V has a width that no instruction has, as a short residue does.
bool isPartOfWord(const llvm::Value *V);

/// No code fits between an invoke and a phi of its result, or into a block that
/// only dispatches exceptions.
bool canSplit(const llvm::PHINode &Phi);

/// Whether \p I is a binary kernel that the multiplier does a vector at a time.
/// It counts as a scan, with its operands.
bool foldsInVectors(const llvm::Instruction &I);

/// Values that are only copied, masked and merged on their way from memory, as
/// in a table scan. They are better held in vectors than in words.
llvm::DenseSet<const llvm::Value *> findScans(llvm::Function &F,
                                              unsigned WordBits);
/// A scan of two words stays in words, where the loop's own instructions
/// outnumber the scan's. This asks LLVM to unroll such loops.
void unrollShortScans(llvm::Function &F, unsigned WordBits,
                      llvm::FunctionAnalysisManager &AM);

/// Replaces kernel calls and basic wide instructions (see Basics.h). Any other
/// instruction gets its operands joined again. Every block must be reachable.
void splitWideValues(llvm::Function &F, KernelLibrary &Library,
                     llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
