// -modfold-dispatch: one binary for every x86-64 processor. A function that
// does field arithmetic, and that can be called from outside, gets a version
// for each tier, with private copies of its callees:
//
//   T f(x) { return tier >= AVX512 ? f.avx512(x) : ... f.baseline(x); }
//
// The versions are made after inlining and before any analysis. So they lie in
// one module, and agree on the format of the private memory that they share.

#ifndef MODFOLD_DISPATCH_H
#define MODFOLD_DISPATCH_H

#include "llvm/IR/PassManager.h"

namespace modfold {

/// Makes the versions, lowers the module with \p Lower, and drops the versions
/// that came out like the one before them.
void lowerForEachTier(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
                      void (*Lower)(llvm::Module &,
                                    llvm::ModuleAnalysisManager &));

} // namespace modfold

#endif
