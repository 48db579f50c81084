// Long division, a word of quotient at a time, with a reciprocal in place of a
// divide instruction. Its branches and addresses depend only on the divisor's
// bit length. A zero divisor gives meaningless results and no trap.
// docs/strategies/run-time-moduli.md derives the bounds.

#ifndef MODFOLD_LOWER_RUNTIME_DIVISION_H
#define MODFOLD_LOWER_RUNTIME_DIVISION_H

#include "modfold/Lower/RunTime/Emitter.h"

namespace modfold::dynamic {

struct Division {
  llvm::Value *Quotient, *Remainder;
};

/// With W = 2^WordBits and D of two words with its top bit set, a word V such
/// that W + V is below W^3 / D by at most 3/2.
llvm::Value *reciprocal(Emitter &B, llvm::Value *D);

/// Divides U by D, which has one or two words and its top bit set. U has one
/// word more, and is below D * W. For two words U / W may also equal D: the
/// quotient then saturates at W - 1, and the remainder means nothing.
Division divideStep(Emitter &B, llvm::Value *U, llvm::Value *D,
                    llvm::Value *Reciprocal);

/// A divisor's precomputation, in memory.
struct DivisorTable {
  llvm::Value *Array;
  Tiling Shape;

  /// The divisor's length without leading zeros, and at least 1.
  llvm::Value *words(Emitter &B) const;
  llvm::Value *tiles(Emitter &B) const;
  /// Writes Shape.words() of remainder and, unless \p Quotient is null, Length
  /// words of quotient. Length lies between words() and \p MaxLength.
  void divide(Emitter &B, llvm::Value *Quotient, llvm::Value *Remainder,
              llvm::Value *Dividend, llvm::Value *Length,
              unsigned MaxLength) const;
  Division divide(Emitter &B, llvm::Value *X, unsigned RemainderBits,
                  bool WantQuotient) const;
};

/// An unsigned divisor. Each part of its precomputation is emitted at most
/// once, through \p Setup, whose position must dominate every use.
class Divisor {
public:
  Divisor(Emitter &Setup, llvm::Value *D) : Setup(Setup), D(D) {}

  /// The results are as wide as \p X and as the divisor, in that order.
  Division divide(Emitter &B, llvm::Value *X, bool WantQuotient,
                  bool MayInline = true);
  llvm::Value *remainder(Emitter &B, llvm::Value *X) {
    return divide(B, X, /*WantQuotient=*/false).Remainder;
  }
  /// X * Y modulo a divisor of one word, by a call that spares the caller's
  /// registers.
  llvm::Value *reduceRarely(Emitter &B, llvm::Value *X, llvm::Value *Y);
  /// Whether the target would rather hold numbers of the divisor's length in
  /// registers than pass arrays to a helper.
  bool staysInRegisters() const;
  Tiling shape() const;
  DivisorTable table();

private:
  void normalize();
  llvm::Value *reduceWord(Emitter &B, llvm::Value *X);
  Division nextDigit(Emitter &B, llvm::Value *U);
  Division divideInRegisters(Emitter &B, llvm::Value *X);
  Division divideInHelper(Emitter &B, llvm::Value *X);

  Emitter &Setup;
  llvm::Value *D;
  llvm::Value *Table = nullptr;
  /// For divisions in registers: Shifted is D << Amount, with its top bit set.
  llvm::Value *Amount = nullptr, *Shifted = nullptr, *Inverse = nullptr;
  /// For the remainder of one word: (W - 1) / D.
  llvm::Value *Ratio = nullptr;
};

} // namespace modfold::dynamic

#endif
