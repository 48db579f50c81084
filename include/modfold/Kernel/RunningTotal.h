// A full-radix number that grows by additions. It knows its own maximum, so a
// carry travels no further than it can matter.

#ifndef MODFOLD_KERNEL_RUNNINGTOTAL_H
#define MODFOLD_KERNEL_RUNNINGTOTAL_H

#include "modfold/Kernel/FullRadix.h"
#include "modfold/Kernel/WordBuilder.h"

namespace modfold {

/// (Multiplier * Words + Addend) * B^Column.
struct Row {
  word::Word Multiplier;
  word::Number Words;
  unsigned Column;
  word::Word Addend = word::Zero;
};

class RunningTotal {
public:
  /// Counts modulo B^Size.
  RunningTotal(word::Builder &B, unsigned Size, Scanning Order)
      : B(B), Order(Order), Id(B.newTotal()), Words(Size, word::Zero),
        OddWords(Words) {}

  /// Later additions must begin at \p Column or above, and only a row may
  /// begin at it.
  word::Word wordAt(unsigned Column);
  /// Ends the additions.
  word::Number words();

  /// \p Carry is 0 or 1.
  void add(llvm::ArrayRef<word::Word> N, unsigned Column = 0,
           word::Word Carry = word::Zero);
  void add(const Row &R);
  /// Adds 2 * Cross + the sum of X[i]^2 * B^(2i).
  void addSquare(llvm::ArrayRef<word::Word> X,
                 llvm::ArrayRef<word::Word> Cross);

private:
  void grow(const BigInt &Amount, unsigned Column);
  word::Place place(unsigned Column) const;
  word::Word addWord(word::Word W, unsigned Column, word::Word Carry,
                     bool Odd = false);
  void addChain(llvm::ArrayRef<word::Word> N, unsigned Column,
                word::Word Carry = word::Zero);
  void addInterleaved(const Row &R, unsigned Count);
  void addEndToEnd(llvm::ArrayRef<word::Word> X, llvm::ArrayRef<word::Word> Y,
                   unsigned Column);
  void addPaired(const Row &R, unsigned Count);

  word::Builder &B;
  Scanning Order;
  unsigned Id;
  /// The total is the sum of both, and only PairedRows uses the second.
  word::Number Words, OddWords;
  /// Each column below Merged has its word in the number of its own parity.
  /// Merging them left MergeCarry, which belongs to column Merged.
  unsigned Merged = 0;
  word::Word MergeCarry = word::Zero;
  BigInt Max;
  /// Max has Length words, and Top is the highest.
  unsigned Length = 0;
  uint64_t Top = 0;
};

} // namespace modfold

#endif
