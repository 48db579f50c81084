// Estimates how often code runs, comparably across the functions of a module.

#ifndef MODFOLD_ANALYSIS_FREQUENCIES_H
#define MODFOLD_ANALYSIS_FREQUENCIES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace modfold {

class Frequencies {
public:
  explicit Frequencies(llvm::FunctionAnalysisManager &FAM) : FAM(FAM) {}

  /// Runs of \p Block for one call from outside the module.
  double of(llvm::BasicBlock &Block);

private:
  double runsOf(llvm::Function &F);

  llvm::FunctionAnalysisManager &FAM;
  llvm::DenseMap<const llvm::Function *, double> Calls;
};

} // namespace modfold

#endif
