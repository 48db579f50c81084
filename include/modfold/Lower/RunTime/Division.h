// Long division, a word of quotient at a time, with a reciprocal in place of a
// divide instruction. Its branches and addresses depend only on the divisor's
// bit length. A zero divisor gives meaningless results and no trap.
// docs/strategies/run-time-moduli.md derives the bounds.

#ifndef MODFOLD_LOWER_RUNTIME_DIVISION_H
#define MODFOLD_LOWER_RUNTIME_DIVISION_H

#include "modfold/Lower/RunTime/Arrays.h"

namespace modfold::loops {

/// A division in registers is unrolled up to this many dividend words times
/// divisor words.
constexpr unsigned MaxUnrolledArea = 4;

/// The words of a short table. The rest are the divisor, shifted left until its
/// top bit is set.
enum ShortField : unsigned { ShortReciprocal, ShortShift, ShortHeader };

WordValues prepareShort(WordBuilder &W, WordBuilder::List D);
/// The remainder, and above it the quotient.
WordValues divideShort(WordBuilder &W, WordBuilder::List X,
                       WordBuilder::List Table);

/// A divisor's precomputation, in memory.
struct DivisorTable {
  /// After these comes the divisor, shifted left until its top bit is the top
  /// bit of a tile.
  enum Field : unsigned { Words, Tiles, Shift, Reciprocal, Header };

  llvm::Value *Array;
  Tiling Shape;

  void prepare(ArrayBuilder &W, llvm::Value *D) const;
  /// The divisor's length without leading zeros, and at least 1.
  llvm::Value *words(ArrayBuilder &W) const;
  llvm::Value *tiles(ArrayBuilder &W) const;
  /// Writes Shape.words() of remainder and, unless \p Quotient is null, Length
  /// words of quotient. Length lies between words() and \p MaxLength.
  void divide(ArrayBuilder &W, llvm::Value *Quotient, llvm::Value *Remainder,
              llvm::Value *Dividend, llvm::Value *Length,
              unsigned MaxLength) const;
};

/// The two kinds of table for a constant of \p Words.
BigInt shortTableOf(const BigInt &D, unsigned Words, unsigned WordBits);
BigInt tableOf(const BigInt &D, unsigned Words, unsigned WordBits);

/// \p V, which is a divisor's length or parity. A secret divisor gets this far
/// only if those are fixed.
llvm::Value *disclose(llvm::IRBuilderBase &B, llvm::Value *V);

} // namespace modfold::loops

#endif
