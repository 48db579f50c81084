// The last step. It replaces kernel calls and every other wide operation by
// constant-time code on the target's words.

#ifndef MODFOLD_LOWER_LOWER_H
#define MODFOLD_LOWER_LOWER_H

#include "llvm/IR/PassManager.h"

namespace modfold {

class Diagnostics;

/// Also reports the divisions and the oversized operations that it must leave.
void lowerModule(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                 Diagnostics &Report);

} // namespace modfold

#endif
