// The passes that rewrite plain IR, in the order in which they run.

#ifndef MODFOLD_PREPARE_PASSES_H
#define MODFOLD_PREPARE_PASSES_H

#include "modfold/IR/Pass.h"
#include "modfold/Prepare/WordModuli.h"

namespace modfold {

/// Runs before LLVM's simplifiers. Gives each function its mode, and hides wide
/// divisions, selects and masks.
struct CapturePass : RequiredPass<CapturePass> {
  Stage Now = Stage::Source;
  static llvm::StringRef name() { return "modfold-capture"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Runs after inlining. Releases what was hidden, copies functions for their
/// callers, and spells idioms as selects and remainders.
struct PreparePass : RequiredPass<PreparePass> {
  static llvm::StringRef name() { return "modfold-prepare"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Gives powers with a constant exponent a short chain, or divsteps.
struct PowersPass : RequiredPass<PowersPass> {
  static llvm::StringRef name() { return "modfold-powers"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Whether \p M has a word-size modulus or a binary field, which makes it the
/// plugin's business even without wide arithmetic.
bool hasFieldWords(llvm::Module &M, Stage Now);

} // namespace modfold

#endif
