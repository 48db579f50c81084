// The wide divisions that no kernel took, and the products that are too long to
// unroll.

#ifndef MODFOLD_LOWER_RUNTIME_QUOTIENTS_H
#define MODFOLD_LOWER_RUNTIME_QUOTIENTS_H

#include "modfold/IR/Diagnostics.h"

namespace modfold {

/// Turns them into procedures on unsigned numbers without leading zeros.
void callProcedures(llvm::Function &F, Diagnostics &Report);

} // namespace modfold

#endif
