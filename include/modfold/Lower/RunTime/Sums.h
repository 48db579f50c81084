// Turns each planned sum with a run-time modulus into a kernel.

#ifndef MODFOLD_LOWER_RUNTIME_SUMS_H
#define MODFOLD_LOWER_RUNTIME_SUMS_H

#include "modfold/IR/Diagnostics.h"

namespace modfold {

/// \p KeepsWide is as for RunTimeBuilder.
void bindSums(llvm::Function &F, bool KeepsWide, Diagnostics &Report);

} // namespace modfold

#endif
