// Appends operations to a word program. It bounds each new word, and leaves out
// an operation whose outputs are words that exist already.

#ifndef MODFOLD_KERNEL_WORDBUILDER_H
#define MODFOLD_KERNEL_WORDBUILDER_H

#include "modfold/Math/WordProgram.h"
#include <map>

namespace modfold::word {

struct Pair {
  Word Low = Zero, High = Zero;
};

/// Where an operation stands in a running total: see Operation::Total.
struct Place {
  unsigned Total = 0, Column = 0;
  /// What the total's maximum allows for the two outputs.
  uint64_t LowMax = UINT64_MAX, HighMax = UINT64_MAX;
};

class Builder {
public:
  explicit Builder(Program &P) : P(P) {}

  const Program &program() const { return P; }
  unsigned wordBits() const { return P.WordBits; }
  uint64_t allOnes() const { return UINT64_MAX >> (64 - P.WordBits); }
  unsigned wordsFor(const BigInt &Max) const;
  /// The most that \p N, in full radix, can be by the bounds of its words.
  BigInt max(llvm::ArrayRef<Word> N) const;

  /// Later operations belong to this recipe step.
  void beginStep(unsigned Index) { Step = Index; }
  unsigned newTotal() { return ++Totals; }

  Word constant(uint64_t Value);
  Number constantNumber(const BigInt &Value);
  /// Appends an operand to the program.
  Number operand(const BigInt &Max);
  /// Records that \p N is at most \p Max, and drops the words that leaves zero.
  void bound(Number &N, const BigInt &Max);

  Pair add(Word A, Word B, Word Carry = Zero, Place At = {});
  Pair subtract(Word A, Word B, Word Borrow = Zero);
  Pair multiply(Word A, Word B, Word C = Zero, Word D = Zero, Place At = {});
  /// Splits the product at the program's LimbBits.
  Pair multiplyLimbs(Word A, Word B, Word C = Zero, Word D = Zero);
  Word lowBits(Word A, unsigned Bits);
  /// \p Shift may be 0.
  Word extract(Word Low, Word High, unsigned Shift);
  Word select(Word Condition, Word IfSet, Word IfClear);

  Word exclusiveOr(Word A, Word B);
  Pair multiplyCarryless(Word A, Word B);
  Word multiplyInField(Word A, Word B, Word Tail);

private:
  Word newWord(uint64_t Max);
  Pair append(Opcode Op, std::array<Word, 4> In, uint64_t LowMax,
              std::optional<uint64_t> HighMax, Place At = {},
              unsigned Shift = 0);

  Program &P;
  std::map<uint64_t, Word> Constants;
  unsigned Step = 0, Totals = 0;
};

} // namespace modfold::word

#endif
