// What the processor that a function is for can do.

#ifndef MODFOLD_IR_PROCESSOR_H
#define MODFOLD_IR_PROCESSOR_H

#include "llvm/IR/Function.h"

namespace modfold {

llvm::SmallVector<llvm::StringRef> featuresOf(const llvm::Function &F);
/// \p Name has no sign. Its last mention counts.
bool hasFeature(const llvm::Function &F, llvm::StringRef Name);
/// Whether the features and the options allow AVX-512 IFMA code in \p F.
bool mayUseIFMA(const llvm::Function &F);
bool mayUseVectors(const llvm::Function &F);
/// Whether scalar code in \p F may be given vector registers.
bool hasVectorRegisters(const llvm::Function &F);

} // namespace modfold

#endif
