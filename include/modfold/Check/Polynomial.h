// Integer polynomials of degree at most two, in which the checker states what
// it must prove.

#ifndef MODFOLD_CHECK_POLYNOMIAL_H
#define MODFOLD_CHECK_POLYNOMIAL_H

#include "modfold/Math/Interval.h"
#include "modfold/Math/KernelSpec.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <map>

namespace modfold::check {

using Variable = unsigned;
/// The variable that always equals 1.
constexpr Variable One = 0;

/// A product of higher degree spoils a polynomial, and all that is made from
/// it. Nothing can be proved about a spoilt one.
class Polynomial {
public:
  Polynomial() = default;
  Polynomial(const BigInt &Coefficient, Variable V = One) {
    add({V, One}, Coefficient);
  }

  /// Adds A * B.
  void addProduct(const Polynomial &A, const Polynomial &B);
  Polynomial operator*(const Polynomial &B) const;
  Polynomial &operator+=(const Polynomial &B);
  Polynomial &operator-=(const Polynomial &B);
  Polynomial operator+(const Polynomial &B) const {
    return Polynomial(*this) += B;
  }
  Polynomial operator-(const Polynomial &B) const {
    return Polynomial(*this) -= B;
  }

  /// The coefficient of \p V alone.
  BigInt coefficient(Variable V) const;
  /// Removes the terms whose highest variable is \p V, and returns them divided
  /// by it.
  Polynomial takeCofactor(Variable V);
  /// Removes the terms whose coefficients are multiples of 2^Bits.
  void dropMultiplesOfPowerOfTwo(unsigned Bits);

  Variable highest() const {
    return Terms.empty() ? One : Terms.rbegin()->first.first;
  }
  bool isZero() const { return !Spoilt && Terms.empty(); }
  bool isMultipleOf(const BigInt &M) const;
  /// Bounds each term apart from the others.
  std::optional<Interval>
  range(llvm::function_ref<Interval(Variable)> RangeOf) const;

private:
  /// The higher variable comes first.
  using Monomial = std::pair<Variable, Variable>;
  void add(Monomial M, const BigInt &Coefficient);

  /// No coefficient is zero.
  std::map<Monomial, BigInt> Terms;
  bool Spoilt = false;
};

/// The sum of \p Terms, which have at most two factors. OverR is ignored.
Polynomial sumOf(llvm::ArrayRef<Term> Terms,
                 llvm::function_ref<Polynomial(unsigned)> Factor);

} // namespace modfold::check

#endif
