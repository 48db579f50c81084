// A sum as LLVM's own multiplications and divisions, which owe nothing to a
// plan or a recipe.

#ifndef MODFOLD_IR_SPELLOUT_H
#define MODFOLD_IR_SPELLOUT_H

#include "modfold/Math/KernelSpec.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"

namespace modfold {

/// The sum of \p Terms, wrapping in type \p Ty. OverR is ignored.
llvm::Value *emitSum(llvm::IRBuilderBase &B, llvm::ArrayRef<Term> Terms,
                     llvm::ArrayRef<llvm::Value *> Factors, llvm::Type *Ty);

/// Replaces a sum that is not planned, or a kernel, by plain IR that gives its
/// least result.
void spellOut(llvm::CallInst &Call);

} // namespace modfold

#endif
