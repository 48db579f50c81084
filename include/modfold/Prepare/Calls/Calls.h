// Copies, inlines and reshapes the functions that do field arithmetic, so that
// the ring passes can do more with their code.

#ifndef MODFOLD_PREPARE_CALLS_CALLS_H
#define MODFOLD_PREPARE_CALLS_CALLS_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

class Diagnostics;

/// Asks LLVM to inline the functions that divide by a value that they are
/// given, which may be a constant, or the same for many calls.
void requestInlining(llvm::Module &M);
/// Inlines the private ones that are left, and whose modulus is not a constant.
bool inlineModularHelpers(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                          Diagnostics &Report);
/// Makes one block of an extension field's product.
void flattenTowers(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

/// Inlines those of \p Calls, which have one callee, that it legally can, and
/// shows each to \p Notify first. Erases a private callee with no caller left.
bool inlineCalls(llvm::ArrayRef<llvm::CallBase *> Calls,
                 llvm::FunctionAnalysisManager &FAM,
                 llvm::function_ref<void(llvm::CallBase &)> Notify = nullptr);
/// Inlines \p Call for a repair, which must be made at -O0 too.
bool forceInline(llvm::CallBase &Call);
/// Whether \p F is as short as the operator[] of a container.
bool isAccessor(llvm::Function &F);
/// Brings the callees' operands out of memory, and their moduli out of loops.
void tidyAfterInlining(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

unsigned countRemainders(const llvm::Function &F);

/// Whether the body of \p F may take the place of a call.
bool isMovable(llvm::Function &F);

/// Passes as one integer what Clang has split into two words.
void joinPairs(llvm::Module &M);

/// Gives a caller with more features its own copies of arithmetic helpers.
void inheritFeatures(llvm::Module &M);

/// Whether more features would change how \p F passes vectors, or which
/// registers its assembly gets.
bool dependsOnFeatures(const llvm::Function &F);

} // namespace modfold

#endif
