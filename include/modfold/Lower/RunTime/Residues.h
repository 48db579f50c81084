// The planned sums of one looped modulus M, which may be zero, even or short.
// When it is zero the results mean nothing, but nothing traps.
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

  /// Where larger code, and new blocks, are allowed.
  struct Inlining {
    bool Products = false, Additions = false;
  };

  /// Reduces the constants of \p Sum, once, in the precomputation.
  void prepareConstants(const RingOp &Sum, Inlining May);
  llvm::Value *emit(Emitter &B, const RingOp &Sum,
                    llvm::ArrayRef<llvm::Value *> Operands, Inlining May);

  Divisor &divisor() { return ByM; }

  /// For a remark.
  std::string Description;

private:
  enum class Form { Unrolled, Tiled, Vector };

  llvm::Value *enter(Emitter &B, llvm::Value *X, bool MayInline);
  std::pair<llvm::Value *, llvm::Value *>
  factors(Emitter &B, const RingOp &Sum, const Term &T,
          llvm::ArrayRef<llvm::Value *> Operands);
  llvm::Value *sumOfProducts(Emitter &B, const RingOp &Sum,
                             llvm::ArrayRef<const Term *> Products,
                             llvm::ArrayRef<llvm::Value *> Operands);
  llvm::Value *term(Emitter &B, const RingOp &Sum, const Term &T,
                    llvm::ArrayRef<llvm::Value *> Operands, Inlining May);
  llvm::Value *trim(Emitter &B, llvm::Value *X) const;
  bool isOneWord() const { return Shape.words() == 1; }
  bool inlinesProducts() const;
  std::string describe() const;
  llvm::Value *addOrSubtract(Emitter &B, bool Adds, llvm::Value *X,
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
  Divisor ByM;
  Form Kind;
  /// In the unrolled form, R is 2^RadixBits. Half a word does for a short M.
  unsigned RadixBits;
  /// Padded to the tiling.
  llvm::Value *M;
  llvm::Value *IsOdd, *Inverse;
  /// Made on first use.
  llvm::Value *RadixSquared = nullptr;
  /// By value, and by whether it is held times R.
  std::map<std::pair<BigInt, bool>, llvm::Value *> Constants;
};

} // namespace modfold::dynamic

#endif
