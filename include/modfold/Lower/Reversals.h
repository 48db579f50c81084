// Transforms index their elements by a counter with its bits reversed.

#ifndef MODFOLD_LOWER_REVERSALS_H
#define MODFOLD_LOWER_REVERSALS_H

#include "llvm/IR/PassManager.h"

namespace modfold {

/// Where no instruction reverses bits, makes such an index a counter of its
/// own.
void countInReverse(llvm::Function &F, llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
