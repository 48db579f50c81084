// The proofs for binary fields. docs/checker.md gives the argument.

#ifndef MODFOLD_CHECK_BINARY_H
#define MODFOLD_CHECK_BINARY_H

#include "modfold/Check/Check.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Instructions.h"

namespace modfold::check {

/// Proves that \p P meets \p Spec, and that its words keep to their lengths.
Flaw checkBinary(const KernelSpec &Spec, const word::Program &P);

/// Proves that the kernel \p New equals \p Old. Kernels other than \p Opened
/// count as unknowns.
Flaw validateBinary(llvm::Instruction &Old, llvm::CallInst &New,
                    const llvm::SmallPtrSetImpl<llvm::Value *> &Opened);

} // namespace modfold::check

#endif
