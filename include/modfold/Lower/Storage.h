// Where the words of each split value are kept.

#ifndef MODFOLD_LOWER_STORAGE_H
#define MODFOLD_LOWER_STORAGE_H

#include "modfold/Lower/Kernels.h"
#include "modfold/Lower/Words.h"

namespace modfold {

/// A value is a list of pieces: words, or for a scan vectors of words. One that
/// an outlined kernel or a procedure reads or writes lives in a slot of the
/// frame, so a chain of calls copies nothing. Visit definitions before their
/// uses.
class Storage {
public:
  Storage(llvm::Function &F, WordBuilder &W, const CallSet &Outlined,
          unsigned VectorBits);

  bool isScan(const llvm::Value *V) const { return Scans.contains(V); }
  llvm::SmallVector<llvm::Type *> pieceTypes(const llvm::Value *V) const;

  /// The words of any integer, at the builder's position.
  WordValues words(llvm::Value *V);
  /// The same, before \p V has been copied to its slot.
  WordValues wordsAtDefinition(llvm::Value *V);
  /// \p V in the same kind of pieces as \p Like, which is a user or \p V.
  WordValues pieces(llvm::Value *V, const llvm::Value *Like);
  /// An array that holds at least \p Count words of \p V, until release().
  llvm::Value *array(llvm::Value *V, unsigned Count);

  void define(llvm::Instruction &I, WordValues Pieces);
  /// Returns the array that the caller must fill.
  llvm::Value *defineInMemory(llvm::Instruction &I);
  /// Tries to use the program's own memory as the slot of \p Load.
  bool readInPlace(llvm::LoadInst &Load);
  /// Frees the slots that nothing after \p User needs.
  void release(llvm::Instruction &User);

private:
  struct Slot {
    llvm::Value *Array;
    /// Counts down to the slot's reuse. Zero keeps it for good.
    unsigned UsesLeft;
  };

  bool feedsCall(const llvm::Instruction &I) const;
  llvm::AllocaInst *takeArray(unsigned Count);
  void giveBack(llvm::AllocaInst *Array);

  WordBuilder &W;
  const CallSet &Outlined;
  unsigned Lanes;
  bool MayReuse;
  llvm::DenseSet<const llvm::Value *> Scans;
  llvm::DenseMap<const llvm::Value *, WordValues> Pieces;
  llvm::DenseMap<const llvm::Value *, Slot> Slots;
  llvm::SmallVector<llvm::AllocaInst *> Temporaries;
  llvm::DenseMap<std::pair<llvm::Value *, unsigned>, llvm::GlobalVariable *>
      Constants;
  /// By their number of words.
  llvm::DenseMap<unsigned, llvm::SmallVector<llvm::AllocaInst *>> Free;
};

} // namespace modfold

#endif
