// A choice between a number and its negative.

#ifndef MODFOLD_IR_SIGNS_H
#define MODFOLD_IR_SIGNS_H

#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// \p Sign is a condition, or a mask of the type of \p X. No lowering branches
/// on it, unless it is a condition in a function that has no secrets.
llvm::Value *negateIf(llvm::IRBuilderBase &B, llvm::Value *Sign,
                      llvm::Value *X);

} // namespace modfold

#endif
