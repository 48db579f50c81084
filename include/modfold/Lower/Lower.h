// The passes that take ring IR away. Each first verifies it, and turns a sum
// that has no plan into a division.

#ifndef MODFOLD_LOWER_LOWER_H
#define MODFOLD_LOWER_LOWER_H

#include "modfold/IR/Pass.h"

namespace modfold {

class KernelLibrary;

/// Replaces ring operations, and every other wide operation, by constant-time
/// code on the target's words.
struct LowerPass : RequiredPass<LowerPass> {
  /// Gets each function once all its sums are kernels.
  void (*Widen)(llvm::Function &, KernelLibrary &,
                llvm::FunctionAnalysisManager &);
  static llvm::StringRef name() { return "modfold-lower"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Makes branch-free the choices of words that LLVM has not vectorised.
struct HardenPass : RequiredPass<HardenPass> {
  static llvm::StringRef name() { return "modfold-harden"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Replaces ring operations by plain wide IR.
struct ExpandPass : RequiredPass<ExpandPass> {
  static llvm::StringRef name() { return "modfold-expand"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

} // namespace modfold

#endif
