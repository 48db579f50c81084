// Private copies of functions, each for the callers that have something in
// common: a constant, a processor, a secret, the size of an array.

#ifndef MODFOLD_IR_SPECIALISER_H
#define MODFOLD_IR_SPECIALISER_H

#include "modfold/IR/Functions.h"
#include "llvm/ADT/MapVector.h"

namespace modfold {

/// A \p Key says what the callers of one copy have in common.
template <typename Key> class Specialiser {
public:
  using Adaptation =
      llvm::function_ref<void(llvm::Function &Copy, llvm::ValueToValueMapTy &)>;

  /// Enough for copies that are made only for speed.
  static constexpr unsigned Few = 4;
  explicit Specialiser(unsigned MaxCopies = UINT_MAX) : MaxCopies(MaxCopies) {}

  /// The copy of \p F for \p Wanted, or null if it cannot have one. A new copy
  /// has \p More parameters after its own, and is handed to \p Adapt.
  llvm::Function *copyFor(llvm::Function &F, const Key &Wanted,
                          Adaptation Adapt = {},
                          llvm::ArrayRef<llvm::Type *> More = {}) {
    auto &Known = Copies[&F];
    for (auto &[Served, Copy] : Known)
      if (Served == Wanted)
        return Copy;
    if (Known.size() >= MaxCopies || !canCopy(F))
      return nullptr;
    llvm::ValueToValueMapTy Map;
    llvm::Function *Copy = internalCopy(F, More, Map);
    Known.emplace_back(Wanted, Copy);
    Originals[Copy] = &F;
    if (Adapt)
      Adapt(*Copy, Map);
    return Copy;
  }

  /// \p F itself, unless it is one of the copies.
  llvm::Function &originalOf(llvm::Function &F) const {
    return Originals.contains(&F) ? *Originals.at(&F) : F;
  }

  /// Erases the functions that have lost all their callers to copies. An only
  /// copy takes over the name. The specialiser is of no use afterwards.
  void eraseOriginals(llvm::FunctionAnalysisManager &FAM) {
    for (bool Changed = true; std::exchange(Changed, false);)
      for (auto &[Original, Known] : Copies)
        if (Original && Original->isDefTriviallyDead() &&
            (!Original->hasComdat() ||
             Original->getComdat()->getUsers().size() == 1)) {
          FAM.clear(*Original, Original->getName());
          if (Known.size() == 1)
            Known.front().second->takeName(Original);
          std::exchange(Original, nullptr)->eraseFromParent();
          Changed = true;
        }
  }

private:
  unsigned MaxCopies;
  llvm::MapVector<llvm::Function *,
                  std::vector<std::pair<Key, llvm::Function *>>>
      Copies;
  llvm::DenseMap<llvm::Function *, llvm::Function *> Originals;
};

} // namespace modfold

#endif
