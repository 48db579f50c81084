// Makes a loop with a secret exit run to its public bound. What it would not
// have done then has no effect.
//
//   for (i = 0; i < n; i++)          for (i = 0; i < n; i++)
//     if (a[i]) break;          =>     if (on && a[i]) last = i, on = false;
//
// The new test is a choice, and loses its branch in the next round.

#ifndef MODFOLD_PREPARE_REPAIR_EXITS_H
#define MODFOLD_PREPARE_REPAIR_EXITS_H

#include "modfold/Prepare/Repair/Choices.h"
#include "modfold/Prepare/Repair/Conditions.h"

namespace modfold {

/// Respells those of \p Choices that may be exits for delayExits, and that no
/// mark has reached.
bool respellExits(llvm::Function &F, llvm::ArrayRef<Choice> Choices,
                  SecretTest IsField);

/// On trust, this takes the exits on marked secrets. Otherwise it takes those
/// on field values, where the loop is short and has a fixed bound.
bool delayExits(llvm::Function &F, llvm::MutableArrayRef<Choice> Choices,
                Speculation &Runner);

/// Whether delayExits found no bound for a loop that may go from one pointer to
/// another, as in std::equal. Inlining may show the distance.
bool walksRange(llvm::Function &F, llvm::ArrayRef<Choice> Choices);

/// Gives one exit block to a loop in an arm of one of \p Choices, if that is
/// what the choice is waiting for.
bool joinExits(llvm::Function &F, llvm::ArrayRef<Choice> Choices,
               Speculation &Runner);

} // namespace modfold

#endif
