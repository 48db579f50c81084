// The vectoriser. It decides before the planner runs, and takes lanes from the
// iterations of loops and from independent products in straight-line code.

#ifndef MODFOLD_VECTOR_PASSES_H
#define MODFOLD_VECTOR_PASSES_H

#include "modfold/IR/Pass.h"

namespace modfold {

class KernelLibrary;

/// Marks the loops that are to run in lanes, and says why the others do not.
struct ChooseLoopsPass : RequiredPass<ChooseLoopsPass> {
  static llvm::StringRef name() { return "modfold-choose-loops"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Packs the products of other code, and has the planner finish their regions.
struct PackPass : RequiredPass<PackPass> {
  static llvm::StringRef name() { return "modfold-vectorize"; }
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
};

/// Puts a loop on vectors in front of each marked one. This waits for the
/// kernels, so that one plan serves both.
void widenLoops(llvm::Function &F, KernelLibrary &Library,
                llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
