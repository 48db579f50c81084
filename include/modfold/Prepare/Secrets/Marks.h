// Brings the marks of modfold.h into the forms of IR/Marks.h, and takes them
// out of the optimiser's way after the first repair.

#ifndef MODFOLD_PREPARE_SECRETS_MARKS_H
#define MODFOLD_PREPARE_SECRETS_MARKS_H

#include "modfold/Analysis/Secrets/Secrets.h"
#include "modfold/IR/Diagnostics.h"

namespace modfold {

/// Must come before any of LLVM's passes. Returns whether there were marks.
bool readMarks(llvm::Module &M, Diagnostics &Report);

/// Leaves the contracts of entries and of other files' functions, and tags.
void retireMarks(llvm::Module &M, const Secrets &Marks);

} // namespace modfold

#endif
