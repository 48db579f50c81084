// Where time may depend on data, a byte of a checksum takes one load.

#ifndef MODFOLD_LOWER_TABLES_H
#define MODFOLD_LOWER_TABLES_H

#include "llvm/IR/Function.h"

namespace modfold {

/// Replaces the sums over GF(2) whose shifted terms stick out of their field by
/// one byte, at either end.
void lookUpBytes(llvm::Function &F);

} // namespace modfold

#endif
