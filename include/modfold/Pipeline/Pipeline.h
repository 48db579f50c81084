// The order of the plugin's steps.

#ifndef MODFOLD_PIPELINE_PIPELINE_H
#define MODFOLD_PIPELINE_PIPELINE_H

#include "llvm/IR/PassManager.h"

namespace modfold {

/// Runs before LLVM's simplifiers, on a module with wide arithmetic.
void runEarlySteps(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Runs after inlining, and leaves no pseudo-intrinsic behind.
void runLateSteps(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

} // namespace modfold

#endif
