// Lowers the arithmetic that no single kernel covers: residues of a run-time
// modulus, wide divisions, and products too large to unroll. What it leaves is
// ordinary wide IR, small Plain kernels and calls to internal helpers.

#ifndef MODFOLD_LOWER_RUNTIME_DYNAMIC_H
#define MODFOLD_LOWER_RUNTIME_DYNAMIC_H

#include "llvm/IR/PassManager.h"

namespace modfold {

class Diagnostics;

void lowerDynamic(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                  Diagnostics &Diags);
/// Lowers only the sums with a looped modulus, for callers that keep wide IR.
void lowerResidues(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                   Diagnostics &Diags);

} // namespace modfold

#endif
