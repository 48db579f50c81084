// Moves a product to the end of the iteration before, where a lane is idle, if
// the loop then takes fewer rounds.
//
//   z = phi(z0, next)             z = phi(z0, next)
//   zz = z * z             =>     zz = phi(z0 * z0, next * next)

#ifndef MODFOLD_VECTOR_PACKS_ROTATE_H
#define MODFOLD_VECTOR_PACKS_ROTATE_H

#include "llvm/IR/Instructions.h"

namespace modfold {

struct Rotation {
  /// Takes the place of the product.
  llvm::PHINode *Carried;
  /// What followed the product, and the operands that it had.
  llvm::Instruction *Next;
  llvm::SmallVector<llvm::Value *, 2> Factors;

  /// Nothing unless \p Block is a whole loop that gains.
  static std::optional<Rotation> apply(llvm::BasicBlock &Block);
  /// The last iteration makes a product in vain, which scalar code should not.
  void undo() const;
};

} // namespace modfold

#endif
