// The inner loops of a transform get shorter from layer to layer. One that is
// shorter than a vector must share it with the loop around it, and for that its
// length must be a constant.

#ifndef MODFOLD_VECTOR_LOOPS_LAYERS_H
#define MODFOLD_VECTOR_LOOPS_LAYERS_H

#include "modfold/Lower/Lanes/Programs.h"

namespace modfold {

/// The headers of the loops that have lanes, outer ones first.
llvm::SmallVector<llvm::WeakVH> markedLoops(llvm::Function &F,
                                            llvm::FunctionAnalysisManager &AM);

/// Unrolls the layers if there are few, and otherwise gives each short length a
/// version. Returns the tests that lead to those versions. Any may be replaced
/// by false.
llvm::SmallVector<llvm::WeakVH> shapeLayers(LanePrograms &Programs,
                                            llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
