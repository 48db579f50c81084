// Kernels whose modulus is an operand. docs/strategies/run-time-moduli.md
// derives their bounds.

#ifndef MODFOLD_KERNEL_RUNTIME_H
#define MODFOLD_KERNEL_RUNTIME_H

#include "modfold/Math/Recipe.h"
#include "modfold/Math/RingOp.h"

namespace modfold {

/// A longer modulus has its products done in loops, a tile at a time.
constexpr unsigned MaxTileWords = 8;

/// The length of the words that hold a number of \p Bits. Half a word does for
/// a short one, which suits the lanes of vectors.
inline unsigned lengthInWords(unsigned Bits, unsigned WordBits) {
  return Bits <= 32 ? 32 : llvm::alignTo(Bits, WordBits);
}

/// The kernel for a planned sum with a run-time modulus, and its operands.
struct Binding {
  struct Source {
    enum Kind {
      /// An operand of the sum, as it is or modulo m.
      Given,
      Remainder,
      /// One of its terms, without the coefficient.
      Apart,
      /// R^2 modulo m.
      Square,
    } Is;
    unsigned Index;
    bool operator==(const Source &B) const {
      return Is == B.Is && Index == B.Index;
    }
  };
  /// \p WithoutR takes apart the terms that have R in them.
  Binding(const RingOp &Sum, unsigned WordBits, bool WithoutR);

  KernelSpec Spec;
  /// For the operands that its terms name. The others follow from their roles.
  llvm::SmallVector<Source> Sources;
};

/// The kernel that gives Shoup's quotient of \p Bits, from a factor and a
/// ratio.
KernelSpec quotientKernel(unsigned ModulusBits, unsigned Bits);

Recipe runTimeRecipe(const KernelSpec &Spec, unsigned LimbBits);

} // namespace modfold

#endif
