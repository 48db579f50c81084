// Finds powers with a constant exponent and modulus, however they are written,
// and computes them a cheaper way.
//
//   for (r = 1, e = E; e; e >>= 1, x = x * x % P)      r = a short chain for E
//     if (e & 1)                                  ->   or, if P is prime and E
//       r = r * x % P;                                 is P - 2, divsteps
//
// Only code that would then be deleted counts as saved.

#ifndef MODFOLD_PREPARE_POWERS_EXPONENTIATION_H
#define MODFOLD_PREPARE_POWERS_EXPONENTIATION_H

#include "llvm/IR/PassManager.h"

namespace modfold {

class Diagnostics;

void rewriteExponentiations(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                            Diagnostics &Report);

} // namespace modfold

#endif
