// Turns an outer loop inside out, so that its iterations are the innermost
// loops and can be widened.
//
//   for (i ...) {                  for (each tile of iterations) {
//     s = 0;                         for (i in tile) s[i] = 0;
//     for (d ...)           =>       for (d ...)
//       s += m[d] * x[d][i];           for (i in tile) s[i] += m[d] * x[d][i];
//     y[i] = s;                      for (i in tile) y[i] = s[i];
//   }                              }
//
// The source stays. It takes over after the last whole vector, or at a tile
// whose stores would meet its loads.

#ifndef MODFOLD_VECTOR_LOOPS_TILES_H
#define MODFOLD_VECTOR_LOOPS_TILES_H

#include "modfold/Analysis/Lockstep.h"
#include "modfold/Lower/Lanes/Programs.h"

namespace modfold {

/// The lanes that \p L would have. It is in LLVM's simplified and closed form.
Attempt<unsigned> lanesOfTile(llvm::Loop &L, LanePrograms &Programs,
                              llvm::FunctionAnalysisManager &AM);

/// Returns that number, for which each of the new \p LaneLoops has iterations.
/// The analyses of the function are then dropped.
Attempt<unsigned> tile(llvm::Loop &L, LanePrograms &Programs,
                       llvm::FunctionAnalysisManager &AM,
                       llvm::SmallVectorImpl<llvm::BasicBlock *> &LaneLoops);

} // namespace modfold

#endif
