// The x86-64 processors that -modfold-dispatch compiles for, and the code that
// finds out which of them is running.

#ifndef MODFOLD_TARGET_TIERS_H
#define MODFOLD_TARGET_TIERS_H

#include "modfold/IR/Helpers.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// Each has all the features of those before it.
enum class Tier { Baseline, AVX2, AVX512 };
constexpr Tier Tiers[] = {Tier::Baseline, Tier::AVX2, Tier::AVX512};

/// For messages, and for symbols.
llvm::StringRef nameOf(Tier T);
llvm::StringRef suffixOf(Tier T);

/// Whether \p F lacks some feature of \p T, and turns none of them off.
bool canRaise(const llvm::Function &F, Tier T);
/// For a function that gains FMA. A fused product and sum is rounded once,
/// where the source's was rounded twice.
void keepProductsApart(llvm::Function &F);
/// Gives \p F the features of \p T. Its results stay what they were.
void raise(llvm::Function &F, Tier T);

/// The tier of the running processor, as a byte. A program asks the processor
/// once, or once for each thread that comes before the answer.
llvm::Value *emitRunningTier(llvm::IRBuilderBase &B, Helpers &Shared);

} // namespace modfold

#endif
