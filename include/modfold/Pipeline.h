// The order of the plugin's passes, and what their names mean to opt.

#ifndef MODFOLD_PIPELINE_H
#define MODFOLD_PIPELINE_H

#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

/// All that follows modfold-capture, once LLVM has inlined. It leaves no
/// pseudo-intrinsic behind.
void runLatePasses(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// The last word before the back end, once LLVM has vectorised.
void finish(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Adds the pass of this name, if there is one.
bool addNamedPass(llvm::StringRef Name, llvm::ModulePassManager &PM);

void registerAnalyses(llvm::ModuleAnalysisManager &AM);

/// Lets -print-after and its like name the passes within a pipeline.
void registerNames(llvm::PassInstrumentationCallbacks &Callbacks);

} // namespace modfold

#endif
