// Inline assembly, which LLVM can neither look into nor turn into a branch.

#ifndef MODFOLD_TARGET_BARRIERS_H
#define MODFOLD_TARGET_BARRIERS_H

#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// LLVM hands \p Text to an external assembler as it is, even in a file that
/// has Intel's syntax.
std::string inOwnSyntax(const llvm::Module &M, const llvm::Twine &Text);

/// Calls assembly that only computes \p Count values of type \p Result, so it
/// is deleted if they are unused. With \p KeepsOrder the back end's scheduler
/// does not move it.
llvm::CallInst *callAssembly(llvm::IRBuilderBase &B, const llvm::Twine &Text,
                             const llvm::Twine &Constraints,
                             llvm::ArrayRef<llvm::Value *> Operands,
                             llvm::Type *Result, unsigned Count,
                             bool KeepsOrder = false);

/// The separate results of such a call.
llvm::SmallVector<llvm::Value *, 10> resultsOf(llvm::IRBuilderBase &B,
                                               llvm::CallInst *Call);

/// \p V, passed through a register of the class that \p Constraint names.
llvm::Value *barrier(llvm::IRBuilderBase &B, llvm::Value *V, char Constraint);

} // namespace modfold

#endif
