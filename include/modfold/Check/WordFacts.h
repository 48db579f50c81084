// What the checker has proved about the words of a program: a bound on each,
// and the exact equation of the operation that defines it.

#ifndef MODFOLD_CHECK_WORDFACTS_H
#define MODFOLD_CHECK_WORDFACTS_H

#include "modfold/Check/Check.h"
#include "modfold/Check/Polynomial.h"

namespace modfold::check {

/// Low + HighWeight * High = Inputs.
struct Equation {
  BigInt HighWeight;
  Polynomial Inputs;
};

class WordFacts {
public:
  /// Knows only the constants.
  explicit WordFacts(const word::Program &P);

  bool isDefined(word::Word W) const {
    return W < Defined.size() && Defined[W];
  }
  /// Fails if \p W is defined already.
  bool define(word::Word W, uint64_t Max);
  /// Defines the outputs of \p Op, if its inputs meet its conditions.
  Flaw apply(const word::Operation &Op);

  /// Defines a word that holds an integer in \p Range, modulo 2^WordBits. Only
  /// wrapping operations may read it, unless that range fits a word.
  bool define(word::Word W, const Interval &Range);
  /// Defines the Low of an addition or multiplication that has no High.
  Flaw applyWrapping(const word::Operation &Op);
  bool fitsWord(word::Word W) const;

  uint64_t max(word::Word W) const { return Bounds[W]; }
  /// Records a bound that was proved elsewhere.
  void tighten(word::Word W, const BigInt &Max);

  /// A later Low is a higher variable than an earlier one, and than all others,
  /// so it leads each term that it is a factor of when its turn comes.
  Variable variable(word::Word W) const { return Producers[W] ? W + Lows : W; }
  /// The operation that has \p V as its Low, if there is one.
  const word::Operation *producer(Variable V) const {
    return V < Lows ? nullptr : Producers[V - Lows];
  }
  Interval range(Variable V) const;
  /// A constant if the word's value is known.
  Polynomial value(word::Word W) const;
  Equation equation(const word::Operation &Op);
  /// Writes \p Goal without the Low of \p Op, modulo 2^Bits.
  void eliminateLow(Polynomial &Goal, const word::Operation &Op,
                    unsigned Bits = UINT_MAX);

private:
  static constexpr Variable Lows = 1U << 31;

  /// A sum of words at their columns, which is known to be at most Max.
  struct Total {
    std::map<word::Word, unsigned> Columns;
    BigInt Max;
  };

  Polynomial shiftedRight(word::Word W, unsigned Shift);
  void addToTotal(const word::Operation &Op);

  const word::Program &P;
  llvm::BitVector Defined;
  /// For the words, and then for the variables in Shifts.
  std::vector<uint64_t> Bounds;
  std::vector<const word::Operation *> Producers;
  std::map<std::pair<word::Word, unsigned>, Variable> Shifts;
  std::map<unsigned, Total> Totals;
  std::map<word::Word, Interval> Integers;
};

} // namespace modfold::check

#endif
