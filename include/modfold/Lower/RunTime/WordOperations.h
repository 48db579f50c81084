// The operations of Kernel/WordModulus.h, as pseudo-intrinsics. They stay whole
// until their loops have had the chance to be widened.

#ifndef MODFOLD_LOWER_RUNTIME_WORDOPERATIONS_H
#define MODFOLD_LOWER_RUNTIME_WORDOPERATIONS_H

#include "modfold/Kernel/WordModulus.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// Cuts or extends the operands to \p WordBits, which is 32 or the target's.
llvm::Value *createWordOperation(llvm::IRBuilderBase &B,
                                 word::Modular Operation, unsigned WordBits,
                                 llvm::ArrayRef<llvm::Value *> Operands);
std::string nameOf(word::Modular Operation, unsigned WordBits);
/// Nothing if \p Name is that of another pseudo-intrinsic, or empty.
std::optional<word::Modular> wordOperation(llvm::StringRef Name);

void lowerWordOperations(llvm::Function &F);

} // namespace modfold

#endif
