// The passes that rewrite plain IR, in the order in which they run.

#ifndef MODFOLD_PREPARE_PASSES_H
#define MODFOLD_PREPARE_PASSES_H

#include "modfold/IR/Pass.h"

namespace modfold {

/// Runs before LLVM's simplifiers. Gives each function its mode, repairs leaks,
/// and hides divisions, selects and masks.
struct CapturePass : RequiredPass<CapturePass> {
  static llvm::StringRef name() { return "modfold-capture"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// The first part of that pass, which is all that most files need. Returns
/// whether \p M has field arithmetic, for captureFields to go on with.
bool survey(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
void captureFields(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Runs after inlining. Releases what was hidden, copies functions for their
/// callers, and spells idioms as selects and remainders.
struct PreparePass : RequiredPass<PreparePass> {
  static llvm::StringRef name() { return "modfold-prepare"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// The first part of that pass, which finds what inlining has shown.
void releaseFields(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                   bool IsBeforeLink = false);

/// Gives powers with a constant exponent a short chain, or divsteps.
struct PowersPass : RequiredPass<PowersPass> {
  static llvm::StringRef name() { return "modfold-powers"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

} // namespace modfold

#endif
