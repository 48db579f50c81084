// Writes kernels out as ordinary wide IR, with no division and no branch, and
// leaves words to LLVM's back end.

#ifndef MODFOLD_LOWER_EXPAND_H
#define MODFOLD_LOWER_EXPAND_H

#include "modfold/IR/Diagnostics.h"

namespace llvm {
class Module;
} // namespace llvm

namespace modfold {

/// Replaces every kernel call, and erases the declarations.
void expandKernels(llvm::Module &M, Diagnostics &Report);

} // namespace modfold

#endif
