// Reads and changes integers inside the initialiser of a global.

#ifndef MODFOLD_IR_INITIALISERS_H
#define MODFOLD_IR_INITIALISERS_H

#include "llvm/ADT/APInt.h"
#include "llvm/IR/GlobalVariable.h"
#include <map>

namespace modfold {

/// The integer of \p Bits that a load at byte \p Offset gives. Nothing if any
/// of its bytes belongs to something other than an integer or padding.
std::optional<llvm::APInt> readInitialiser(const llvm::GlobalVariable &Global,
                                           uint64_t Offset, unsigned Bits);

/// New integers, by byte offset. readInitialiser must accept each place.
using Patches = std::map<uint64_t, llvm::APInt>;

/// Replaces \p Global by one that has the same contents but for \p Changes.
void patchInitialiser(llvm::GlobalVariable &Global, const Patches &Changes);

} // namespace modfold

#endif
