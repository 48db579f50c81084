// Which of the residues that ReductionAnalysis allows are worth having.

#ifndef MODFOLD_RING_WORTH_H
#define MODFOLD_RING_WORTH_H

#include "modfold/Analysis/Reduction.h"

namespace modfold {

Reductions findReductions(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                          Reach Limit);

} // namespace modfold

#endif
