// The repairs that only marked secrets get. Each leaves choices and lookups for
// the next round of Repair/Repair.h.

#ifndef MODFOLD_PREPARE_SECRETS_REPAIRS_H
#define MODFOLD_PREPARE_SECRETS_REPAIRS_H

#include "modfold/Analysis/Secrets/Leaks.h"
#include "modfold/Prepare/Repair/Choices.h"
#include "modfold/Prepare/Repair/Tables.h"

namespace modfold {

/// Gives a function a private copy for each set of repairs that its callers
/// need, so that public code stays as it is. Code that handles secrets calls
/// only private functions. Returns whether anything changed.
bool separateContexts(llvm::Module &M, const Secrets &Marks);

/// Parts the public tests from the secret ones in && and ||, and spells out
/// memcmp and the divisions by secrets.
bool respellSecrets(llvm::Function &F, const Secrets &Marks,
                    Diagnostics &Report);

/// Makes a loop with a secret exit run to its public bound. What it would not
/// have done then has no effect.
///
///   for (i = 0; i < n; i++)          for (i = 0; i < n; i++)
///     if (a[i]) break;          =>     if (on && a[i]) last = i, on = false;
bool delayExits(llvm::Function &F, llvm::MutableArrayRef<Choice> Choices,
                Speculation &Runner);

/// Gives one exit block to a loop in an arm of one of \p Choices, if that is
/// what the choice is waiting for.
bool joinExits(llvm::Function &F, llvm::ArrayRef<Choice> Choices,
               Speculation &Runner);

/// Makes errors of the secrets that are still in a sink of \p F.
void reportSecrets(llvm::Function &F, const Secrets &Marks,
                   llvm::ArrayRef<Choice> Choices,
                   llvm::ArrayRef<Lookup> Lookups, Diagnostics &Report);

} // namespace modfold

#endif
