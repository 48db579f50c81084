// Appends steps to a recipe and works out their ranges. It also holds the
// reductions that the strategies are made of; docs/strategies derives them.

#ifndef MODFOLD_KERNEL_RECIPEBUILDER_H
#define MODFOLD_KERNEL_RECIPEBUILDER_H

#include "modfold/Math/Recipe.h"

namespace modfold {

/// The quotient estimate ((X >> Dropped) * mu) >> Shift, where mu is
/// 2^(Dropped + Shift) / M rounded down.
struct BarrettShape {
  unsigned Dropped, Shift;
  /// Rounds mu up instead, by so little that the estimate is the quotient.
  bool IsExact = false;
  bool operator==(const BarrettShape &B) const {
    return Dropped == B.Dropped && Shift == B.Shift && IsExact == B.IsExact;
  }
};

class RecipeBuilder {
public:
  /// The Out and Aux of a step.
  using Outputs = std::pair<unsigned, unsigned>;

  explicit RecipeBuilder(llvm::ArrayRef<BigInt> OperandMax);

  BigInt max(unsigned Value) const { return R.Ranges[Value].Max; }
  Interval range(llvm::ArrayRef<Term> Terms) const;
  /// Records a better bound, for the checker to prove.
  void lower(unsigned Value, const BigInt &Max) {
    R.Ranges[Value].Max = std::min(R.Ranges[Value].Max, Max);
  }
  /// The recipe so far.
  Recipe finish(unsigned Result) const;

  unsigned constant(const BigInt &Value);
  /// The sum must not be negative. \p Max replaces interval arithmetic.
  unsigned sum(llvm::ArrayRef<Term> Terms,
               const std::optional<BigInt> &Max = std::nullopt);
  Outputs split(unsigned X, unsigned Bits);
  Outputs difference(unsigned X, unsigned Y, const BigInt &Correction);

  /// For a run-time modulus: the correction is the value \p Z.
  Outputs differenceBy(unsigned X, unsigned Y, unsigned Z);
  /// The high part of a split whose low part equals the value \p Low.
  unsigned cancel(unsigned X, unsigned Bits, unsigned Low);

  /// The sum over 2^Bits, modulo \p M.
  unsigned montgomery(llvm::ArrayRef<Term> Terms, unsigned Bits,
                      const BigInt &M);
  /// Low + (2^Bits mod M) * High, by multiplying or by shifting and adding.
  unsigned fold(unsigned X, unsigned Bits, const BigInt &M, bool ByDigits);
  /// The same, but each limb of High is multiplied by its own weight modulo M.
  unsigned foldLimbs(unsigned X, unsigned Bits, const BigInt &M,
                     unsigned LimbBits);
  /// Factor * X modulo \p M, by Shoup's method, for X below 2^Bits.
  unsigned shoup(unsigned X, const BigInt &Factor, const BigInt &M,
                 unsigned Bits);
  /// X / 2 modulo the odd \p M.
  unsigned halve(unsigned X, const BigInt &M);
  /// A remainder that may exceed \p M, and its quotient.
  Outputs barrett(unsigned X, const BigInt &M, BarrettShape Shape);
  /// X - Amount, unless that is negative. Aux is 1 if it is.
  Outputs subtractIfAble(unsigned X, const BigInt &Amount);

private:
  unsigned define(const Interval &Range);
  Outputs append(Step S, const BigInt &OutMax, const BigInt &AuxMax);

  Recipe R;
};

} // namespace modfold

#endif
