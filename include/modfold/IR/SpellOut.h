// A kernel's specification as LLVM's own multiplications and one division. It
// owes nothing to the recipes.

#ifndef MODFOLD_IR_SPELLOUT_H
#define MODFOLD_IR_SPELLOUT_H

#include "modfold/Math/KernelSpec.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// The sum of \p Terms, wrapping in type \p Ty. OverR is ignored.
llvm::Value *emitSum(llvm::IRBuilderBase &B, llvm::ArrayRef<Term> Terms,
                     llvm::ArrayRef<llvm::Value *> Factors, llvm::Type *Ty);

/// The least result of \p Spec, as a value of type \p Result.
llvm::Value *spellOut(llvm::IRBuilderBase &B, KernelSpec Spec,
                      llvm::ArrayRef<llvm::Value *> Operands,
                      llvm::Type *Result);

} // namespace modfold

#endif
