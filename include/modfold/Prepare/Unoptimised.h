// At -O0 every variable is in memory, where no repair can follow it.

#ifndef MODFOLD_PREPARE_UNOPTIMISED_H
#define MODFOLD_PREPARE_UNOPTIMISED_H

#include "modfold/IR/Pass.h"

namespace modfold {

/// Promotes the variables of the unoptimised functions that have to do with
/// field values, and tidies their branches as -O1 does first.
void promoteVariables(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Gives each promoted variable a home in memory again, where a debugger finds
/// it whatever becomes of the registers.
void restoreVariables(llvm::Module &M);

} // namespace modfold

#endif
