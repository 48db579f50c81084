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

#ifndef MODFOLD_LOWER_LOOPS_TILES_H
#define MODFOLD_LOWER_LOOPS_TILES_H

#include "modfold/Analysis/Lockstep.h"
#include "modfold/Lower/Loops/VectorWords.h"

namespace modfold {

/// Returns the number of lanes, for which each new loop has iterations. The
/// analyses of the function are then dropped. \p L is in LLVM's simplified and
/// closed form.
Attempt<unsigned> tile(llvm::Loop &L, LanePrograms &Programs,
                       llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
