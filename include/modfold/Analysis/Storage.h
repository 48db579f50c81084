// Finds the integers in memory whose every access is visible in the module.
//
// Pointers that may meet (through a phi, a parameter or a copy) form a class.
// A slot is an offset in a class, taken modulo the class's stride, so one slot
// stands for the same field of every element of every such array.

#ifndef MODFOLD_ANALYSIS_STORAGE_H
#define MODFOLD_ANALYSIS_STORAGE_H

#include "llvm/IR/IntrinsicInst.h"
#include <vector>

namespace modfold {

/// Always read and written whole, as one integer type.
struct Slot {
  llvm::IntegerType *Ty;
  llvm::SmallVector<llvm::LoadInst *> Loads;
  llvm::SmallVector<llvm::StoreInst *> Stores;
  /// Where it lies in the initialisers of globals, in bytes.
  llvm::SmallVector<std::pair<llvm::GlobalVariable *, uint64_t>, 0> Initial;
  /// Whether a memset may clear it.
  bool Cleared = false;
  /// Whether it is copied to escaping memory, and so must hold exact values.
  bool Exposed = false;
  /// Whether no other function sees it, and it is not a global.
  bool Local = true;
};

/// A copy between escaping memory and what would otherwise be wide slots.
struct BoundaryCopy {
  llvm::MemTransferInst *Copy;
  /// The offsets and types of those slots, in rising order.
  llvm::SmallVector<std::pair<uint64_t, llvm::IntegerType *>> Fields;
};

struct PrivateMemory {
  std::vector<Slot> Slots;
  std::vector<BoundaryCopy> BoundaryCopies;
};

PrivateMemory findPrivateMemory(llvm::Module &M);

/// Whether every caller of \p F is a plain call in this module.
bool isPrivate(const llvm::Function &F);
/// Whether only this module's instructions have the address of \p Global.
bool isPrivate(const llvm::GlobalVariable &Global);

} // namespace modfold

#endif
