// Divisions whose time may depend on their operands.

#ifndef MODFOLD_LOWER_RUNTIME_PUBLICDIVISION_H
#define MODFOLD_LOWER_RUNTIME_PUBLICDIVISION_H

#include "llvm/IR/Function.h"

namespace modfold {

/// Puts quick paths in front of the public divisions by a variable that are too
/// long for LLVM's routines, for short quotients and for short operands.
void addEarlyExits(llvm::Function &F);

} // namespace modfold

#endif
