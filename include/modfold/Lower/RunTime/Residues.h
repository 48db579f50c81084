// The DynamicOps of one modulus M.
//
// A residue a stands for a / R modulo M. When M is even R is 1, and a product
// is reduced by division. When M is odd R is a power of two above M, which
// depends only on M's type and length, and reduction is Montgomery's.

#ifndef MODFOLD_LOWER_RUNTIME_RESIDUES_H
#define MODFOLD_LOWER_RUNTIME_RESIDUES_H

#include "modfold/IR/Operations.h"
#include "modfold/Lower/RunTime/Division.h"

namespace modfold::dynamic {

class Residues {
public:
  /// The precomputation goes through \p Setup, whose position must dominate
  /// every operation. \p Modulus is neither undef nor poison.
  Residues(Emitter &Setup, llvm::Value *Modulus);

  /// \p Operands leave out the modulus. \p MayInline allows larger code, and
  /// new blocks.
  llvm::Value *emit(Emitter &B, DynamicOp Op,
                    llvm::ArrayRef<llvm::Value *> Operands, bool MayInline);

  /// For a remark.
  std::string describe() const;

private:
  enum class Form { Unrolled, Tiled, Vector };

  llvm::Value *enter(Emitter &B, llvm::Value *X, bool MayInline);
  llvm::Value *addOrSubtract(Emitter &B, DynamicOp Op, llvm::Value *X,
                             llvm::Value *Y, bool MayInline);
  llvm::Value *multiply(Emitter &B, llvm::Value *X, llvm::Value *Y,
                        bool MayInline);
  void defineMultiply(Emitter &B, const Values &Arguments, bool Square) const;
  void reduceTiles(Emitter &B, const Values &Arguments) const;
  llvm::Value *radixBits(Emitter &B, llvm::Value *ModulusWords) const;
  llvm::Value *computeRadixSquared();

  Emitter &Setup;
  unsigned Bits;
  Tiling Shape;
  Form Kind;
  /// Padded to the tiling.
  llvm::Value *M;
  Divisor ByM;
  llvm::Value *IsOdd, *Inverse;
  /// Made on first use.
  llvm::Value *RadixSquared = nullptr;
};

} // namespace modfold::dynamic

#endif
