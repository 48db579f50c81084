// Brings divisions of 64 bits or fewer to the plugin, by doing them in a wide
// type. All later passes then treat them like any other.
//
//   urem i32 %x, 3329    =>    trunc (urem (zext %x to i128), 3329)

#ifndef MODFOLD_PREPARE_WORDMODULI_H
#define MODFOLD_PREPARE_WORDMODULI_H

#include "modfold/Analysis/Secrecy.h"
#include "modfold/Prepare/Repair/Repair.h"

namespace modfold {

/// Before inlining, one by a run-time value is only marked. Its divisor may yet
/// turn out to be a constant, which LLVM can deal with.
void takeWordModuli(llvm::ArrayRef<llvm::Instruction *> Divisions, Stage Now,
                    Diagnostics &Report);

/// Whether \p I is a division of words that is done in a wide type.
bool dividesWord(const llvm::Instruction &I);

/// The constants by which \p M divides words in a wide type.
WordSet takenConstants(llvm::Module &M);

} // namespace modfold

#endif
