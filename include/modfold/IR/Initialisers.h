// Makes constant globals, and reads and changes the integers inside them.

#ifndef MODFOLD_IR_INITIALISERS_H
#define MODFOLD_IR_INITIALISERS_H

#include "llvm/ADT/APInt.h"
#include "llvm/IR/GlobalVariable.h"

namespace modfold {

/// The integer of \p Bits that a load at byte \p Offset gives. Nothing if any
/// of its bytes belongs to something other than an integer or padding.
std::optional<llvm::APInt> readInitialiser(const llvm::GlobalVariable &Global,
                                           uint64_t Offset, unsigned Bits);

/// Integers and their byte offsets, in the order in which they are stored.
using Patches = std::vector<std::pair<uint64_t, llvm::APInt>>;

/// A private constant whose address does not matter.
llvm::GlobalVariable *addConstant(llvm::Module &M, llvm::Constant *Contents,
                                  const llvm::Twine &Name);
/// The same, for \p Size bytes that are zero but for \p Contents.
llvm::GlobalVariable *addTable(llvm::Module &M, uint64_t Size,
                               llvm::Align Alignment, const Patches &Contents);

/// Replaces \p Global by one that has the same contents but for \p Changes.
/// readInitialiser must accept each of their places.
void patchInitialiser(llvm::GlobalVariable &Global, const Patches &Changes);

} // namespace modfold

#endif
