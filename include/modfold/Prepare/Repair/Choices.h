// Takes the branch out of a choice. Its arms then run one after the other.
//
//   if (e & 1) r = mul(r, x);   =>   t = mul(r, x); r = e & 1 ? t : r;

#ifndef MODFOLD_PREPARE_REPAIR_CHOICES_H
#define MODFOLD_PREPARE_REPAIR_CHOICES_H

#include "modfold/IR/Diagnostics.h"
#include "modfold/Prepare/Repair/Speculation.h"

namespace modfold {

/// A branch or a switch that should go.
struct Choice {
  llvm::WeakVH Branch;
  bool IsOnFieldValue, IsSecret, EndsLoop;
  Obstacle Why;
  /// Whether it decides an exit from a loop, which could not be delayed.
  bool IsExit = false;

  /// Null if the branch is gone.
  llvm::BasicBlock *head() const {
    return Branch ? llvm::cast<llvm::Instruction>(Branch)->getParent()
                  : nullptr;
  }
};

/// Removes those of \p Choices that it can, and gives the others their reasons.
/// \p Trusting is for the secret ones whose safety \p Runner cannot prove.
bool flattenChoices(llvm::Function &F, llvm::MutableArrayRef<Choice> Choices,
                    Speculation &Runner, Speculation &Trusting,
                    Diagnostics &Report);

/// A switch that covers every case has a default that is never taken, and so
/// does the one with which Clang ends a scope. No arm may lead there.
bool dropUnreachableDefaults(llvm::Function &F);

/// Flattens, for speed alone, where the arms are short and give a wide
/// value or a word of a field. The idioms know only selects.
void flattenShortChoices(llvm::Function &F);

} // namespace modfold

#endif
