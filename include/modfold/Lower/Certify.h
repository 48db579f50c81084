// The last look at a module with marks, once its IR is final. A secret that
// the optimiser or the lowering has put in a sink is an error. The public
// values that the machine code may branch on or index with get certificates,
// and each entry that handles a secret is set to be wiped.

#ifndef MODFOLD_LOWER_CERTIFY_H
#define MODFOLD_LOWER_CERTIFY_H

#include "modfold/IR/Diagnostics.h"
#include "llvm/IR/Module.h"

namespace modfold {

void certifySecrets(llvm::Module &M, Diagnostics &Report);

/// Its first step, for private functions.
void passLongIntegersInMemory(llvm::Module &M);

} // namespace modfold

#endif
