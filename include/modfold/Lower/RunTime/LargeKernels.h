// Turns the kernels that are too large to unroll back into wide multiplications
// and divisions, which then become loops like any others.

#ifndef MODFOLD_LOWER_RUNTIME_LARGEKERNELS_H
#define MODFOLD_LOWER_RUNTIME_LARGEKERNELS_H

namespace llvm {
class Module;
} // namespace llvm

namespace modfold::dynamic {

void expandLargeKernels(llvm::Module &M);

} // namespace modfold::dynamic

#endif
