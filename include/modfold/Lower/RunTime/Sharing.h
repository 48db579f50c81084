// Moves the set-up of Setup.h to where it runs least often.

#ifndef MODFOLD_LOWER_RUNTIME_SHARING_H
#define MODFOLD_LOWER_RUNTIME_SHARING_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

/// Each after its operands.
using SetupCode = llvm::SetVector<llvm::Instruction *>;

/// Merges equal steps at the last point that comes before all their uses, and
/// moves them out of the loops in which their operands do not change.
SetupCode shareSetup(llvm::Function &F);

/// Does that in all of \p M. Set-up that follows from parameters goes to the
/// callers, and that of a reloaded modulus runs only after a change.
void placeSetup(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

} // namespace modfold

#endif
