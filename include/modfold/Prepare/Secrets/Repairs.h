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

/// Makes errors of the secrets that are still in a sink of \p F.
void reportSecrets(llvm::Function &F, const Secrets &Marks,
                   llvm::ArrayRef<Choice> Choices,
                   llvm::ArrayRef<Lookup> Lookups, Diagnostics &Report);

} // namespace modfold

#endif
