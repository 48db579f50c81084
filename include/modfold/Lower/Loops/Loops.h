// Runs several iterations of a loop at once, in the lanes of vectors.

#ifndef MODFOLD_LOWER_LOOPS_LOOPS_H
#define MODFOLD_LOWER_LOOPS_LOOPS_H

#include "modfold/Lower/Kernels.h"

namespace modfold {

/// Widens the loops around kernels and word operations, where that is quicker.
/// The new loops are fully lowered.
void widenLoops(llvm::Function &F, KernelLibrary &Library,
                llvm::FunctionAnalysisManager &AM, Diagnostics &Report);

} // namespace modfold

#endif
