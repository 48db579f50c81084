// The processor that a function is for, and the functions that the plugin adds.

#ifndef MODFOLD_SUPPORT_FUNCTIONS_H
#define MODFOLD_SUPPORT_FUNCTIONS_H

#include "llvm/IR/Function.h"

namespace modfold {

llvm::SmallVector<llvm::StringRef> featuresOf(const llvm::Function &F);
/// \p Name has no sign. Its last mention counts.
bool hasFeature(const llvm::Function &F, llvm::StringRef Name);
/// Whether the features and the options allow AVX-512 IFMA code in \p F.
bool mayUseIFMA(const llvm::Function &F);

/// Equal for functions that can share a helper.
std::string processorOf(const llvm::Function &F);
void copyProcessor(const llvm::Function &From, llvm::Function &To);

/// An internal function for the same processor as \p Caller. It is never
/// inlined, and touches no memory but its own.
llvm::Function *createPureHelper(llvm::Function &Caller,
                                 const llvm::Twine &Name, llvm::Type *Result,
                                 llvm::ArrayRef<llvm::Type *> Parameters);
/// The same, but it returns nothing and works on its parameters' memory.
llvm::Function *createHelper(llvm::Function &Caller, const llvm::Twine &Name,
                             llvm::ArrayRef<llvm::Type *> Parameters);

/// Whether a call to a copy of \p F does what a call to \p F does.
bool canCopy(const llvm::Function &F);
llvm::Function *internalCopy(llvm::Function &F);

} // namespace modfold

#endif
