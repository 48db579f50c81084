// Packs independent modular products into the lanes of AVX-512 IFMA vectors.
// docs/ifma.md explains the method.
//
//   %aa = kernel(%a * %a)            %x = <a, b, c, d>
//   %bb = kernel(%b * %b)     ->     %y = <a, b, b, a>
//   %cb = kernel(%c * %b)            %p = %x * %y, limb by limb
//   %da = kernel(%d * %a)
//
// What the cost model does not give to the vectors stays as kernel calls.

#ifndef MODFOLD_RING_VECTOR_VECTORIZE_H
#define MODFOLD_RING_VECTOR_VECTORIZE_H

#include "llvm/IR/PassManager.h"

namespace modfold {

class Diagnostics;

void vectorize(llvm::Module &M, llvm::ModuleAnalysisManager &AM,
               Diagnostics &Diags);

} // namespace modfold

#endif
