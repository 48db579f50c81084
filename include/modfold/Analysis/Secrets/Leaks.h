// The operands that an instruction's timing gives away, and the errors for the
// secrets that still reach one.

#ifndef MODFOLD_ANALYSIS_SECRETS_LEAKS_H
#define MODFOLD_ANALYSIS_SECRETS_LEAKS_H

#include "modfold/Analysis/Secrets/Secrets.h"
#include "modfold/IR/Diagnostics.h"

namespace modfold {

enum class Exposure {
  Branch,
  Address,
  Length,
  Dividend,
  Divisor,
  Float,
  /// The operand is the result of a memcmp.
  Comparison,
};

void visitSinks(llvm::Instruction &I,
                llvm::function_ref<void(llvm::Value *, Exposure)> Visit);

/// An error at \p At, with notes that lead from \p Secret back to its mark. If
/// \p Secret is used elsewhere, that is at \p Noted, which gets \p Note.
void reportSecret(const Secrets &Marks, llvm::Instruction &At,
                  llvm::Value *Secret, const llvm::Twine &Message,
                  Diagnostics &Report, llvm::Instruction *Noted = nullptr,
                  const llvm::Twine &Note = {});

/// Reports \p Secret in its sink, where no repair has a better word for it.
void reportLeak(const Secrets &Marks, llvm::Instruction &At,
                llvm::Value *Secret, Exposure Is, Diagnostics &Report);

void reportBreaches(const Secrets &Marks, Diagnostics &Report);

} // namespace modfold

#endif
