// How a kernel computes its result, as a few steps on whole numbers. A recipe
// knows nothing of words: a representation turns it into a word program.

#ifndef MODFOLD_MATH_RECIPE_H
#define MODFOLD_MATH_RECIPE_H

#include "modfold/Math/Interval.h"
#include "modfold/Math/KernelSpec.h"
#include <map>
#include <vector>

namespace modfold {

/// One exact equation, which defines Out and, except in a sum, Aux.
struct Step {
  enum Kind {
    /// Out = the sum of Terms. A constant is a sum of one term.
    Sum,
    /// Out * 2^Bits = the sum of Terms + Aux * Constant, with Aux < 2^Bits.
    /// Constant is odd, and Bits is a multiple of the recipe's limb size. No
    /// coefficient is negative, unless the sum is minus a single word.
    Montgomery,
    /// X = Out + Aux * 2^Bits, with Out < 2^Bits.
    Split,
    /// Out = X - Y + Aux * Constant, where Aux is 1 if X < Y and otherwise 0.
    Difference,
  };

  Kind Op = Sum;
  /// Their factors are value numbers, and none is over R. With two factors the
  /// coefficient is 1 or -1.
  llvm::SmallVector<Term, 2> Terms;
  unsigned X = 0, Y = 0;
  unsigned Bits = 0;
  BigInt Constant;
  unsigned Out = 0, Aux = 0;
  /// For a run-time modulus. In a difference, this value stands for Constant.
  /// In a split, it is one that Out always equals, because an inverse cancels.
  std::optional<unsigned> Z;
};

/// Values are numbered: first the operands, then what each step defines.
///
/// No value is negative. Ranges follow from interval arithmetic on each step,
/// except for these sums, where X = Low + High * 2^k is a split:
///  - A fold, Low + c * High with c perhaps spread over several terms. Either
///    High is below its maximum, or Low <= max(X) - max(High) * 2^k.
///  - Barrett's remainder X - M * Q, where Q is the high part of a split of
///    mu * High. Putting (whole - low part) / 2^k for both high parts leaves an
///    expression in X and the two low parts, which is bounded term by term.
struct Recipe {
  unsigned NumOperands = 0;
  std::vector<Interval> Ranges;
  std::vector<Step> Steps;
  unsigned Result = 0;
  /// The bound that the result really reaches, at most the limit.
  BigInt ResultMax;
  /// For a quotient: the value that equals sum - Modulus * Result and is below
  /// the modulus.
  std::optional<unsigned> Remainder;
  /// The k of each value that is below k times a run-time modulus.
  std::map<unsigned, BigInt> Multiples;

  /// Every value, for these operands.
  std::vector<BigInt> evaluate(llvm::ArrayRef<BigInt> Operands) const;
  void print(llvm::raw_ostream &OS) const;
};

} // namespace modfold

#endif
