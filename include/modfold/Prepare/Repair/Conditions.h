// Respells a test as the repairs expect it: a branch of two ways, which depends
// on a secret alone or on none.

#ifndef MODFOLD_PREPARE_REPAIR_CONDITIONS_H
#define MODFOLD_PREPARE_REPAIR_CONDITIONS_H

#include "llvm/IR/Instructions.h"

namespace modfold {

using SecretTest = llvm::function_ref<bool(llvm::Value *)>;

/// Whether \p Condition is no secret, or has a side of && or || that is none.
bool hasPublicPart(llvm::Value *Condition, SecretTest IsSecret);

/// Gives each such side a branch of its own, since a public test may be what
/// keeps an access within bounds.
void splitCondition(llvm::BranchInst &Branch, SecretTest IsSecret);

void splitSwitch(llvm::SwitchInst &Switch);

/// Clang leaves a scope through one block, which ends the lifetimes and then
/// switches on where control was going. All that merges there would seem to
/// depend on the way out. If \p Block is one, each way gets its own copy.
bool threadCleanup(llvm::BasicBlock &Block);

} // namespace modfold

#endif
