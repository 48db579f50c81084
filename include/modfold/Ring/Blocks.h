// Lets a loop that divides a message by a polynomial take it in long blocks.

#ifndef MODFOLD_RING_BLOCKS_H
#define MODFOLD_RING_BLOCKS_H

#include "modfold/IR/Diagnostics.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

void foldBlocks(llvm::Function &F, llvm::FunctionAnalysisManager &FAM,
                Diagnostics &Report);

} // namespace modfold

#endif
