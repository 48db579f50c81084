// Orders a block so that its modular sums come in stretches, each of which
// could be one piece of vector code: it has all its inputs at its last
// instruction, and nothing else needs a product before that.

#ifndef MODFOLD_VECTOR_PACKS_STRETCH_H
#define MODFOLD_VECTOR_PACKS_STRETCH_H

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace modfold {

struct Stretch {
  /// The sums, with the selects and casts between them.
  llvm::SmallPtrSet<const llvm::Value *, 32> Members;
  llvm::Instruction *Last = nullptr;
};

struct Stretches {
  /// Changes no IR.
  Stretches(llvm::BasicBlock &Block, llvm::AAResults &Aliases);
  /// Gives the block its new order.
  void reorder() const;

  llvm::BasicBlock *Block;
  std::vector<llvm::Instruction *> Order;
  /// Only those that have products.
  std::vector<Stretch> All;
};

/// Whether \p V is an unplanned sum whose modulus may repay lanes.
bool mayBePacked(const llvm::Value *V);
/// The products in such a sum, and zero for any other value.
unsigned productsIn(const llvm::Value *V);

/// The block from which a loop of the one block \p Block is entered, or null.
llvm::BasicBlock *enteringBlock(llvm::BasicBlock &Block);

} // namespace modfold

#endif
