// The order of the plugin's steps.

#ifndef MODFOLD_PIPELINE_H
#define MODFOLD_PIPELINE_H

#include "modfold/Math/Modulus.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

/// Runs before LLVM's simplifiers, on a module with wide arithmetic.
void runEarlySteps(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Runs after inlining, and leaves no pseudo-intrinsic behind.
void runLateSteps(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// The late steps up to the kernel calls, which it leaves for tests to see.
void runLift(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
/// Lowers residues of run-time moduli, divisions and large products to wide IR.
void runDynamic(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
/// The same, and then the last of the late steps.
void runLowering(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// Packs kernel calls into lanes, and leaves the other kernel calls.
void runVectorize(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// These two take plain IR to plain IR. The first takes only the remainders
/// that suit \p Method, and the second leaves the choice to the cost model.
void runStrategy(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                 Strategy Method);
void runIncompleteReduction(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// These two change nothing.
void printReductionStates(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
void printReductionGraphs(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

} // namespace modfold

#endif
