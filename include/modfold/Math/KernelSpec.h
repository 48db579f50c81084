// What one kernel must compute. The passes write specifications, the lowering
// implements them, and the checker compares the two.

#ifndef MODFOLD_MATH_KERNELSPEC_H
#define MODFOLD_MATH_KERNELSPEC_H

#include "modfold/Math/Modulus.h"
#include "llvm/ADT/ArrayRef.h"

namespace modfold {

/// A coefficient of any sign and size, times at most two operands.
struct Term {
  BigInt Coefficient;
  /// Operand numbers in rising order. A square names one operand twice.
  llvm::SmallVector<unsigned, 2> Factors;
  /// Whether the term is divided by Montgomery's R.
  bool OverR = false;
  /// Whether it is multiplied by R. Only a run-time modulus, for which that is
  /// no constant, needs this.
  bool TimesR = false;
};

/// What is known of a number beside its maximum. Here m is a run-time modulus
/// of n bits, and b is the length of the maximum.
enum class Role : uint8_t {
  Number,
  /// Any representative will do. Until a plan picks one, it is the least.
  Open,
  /// Below k * m, for a maximum of k * 2^n - 1.
  Residue,
  /// Below m, and multiplies others by Shoup's method.
  Factor,
  /// The q of such a factor y, for which 0 <= y * 2^b - q * m <= m. Quotients
  /// come in the order of their factors.
  Quotient,
  /// The same for y = 1.
  Ratio,
  /// 1 / m and -1 / m modulo 2^b, which only an odd m has.
  Inverse,
  NegatedInverse,
  Modulus,
};

/// For all operands with 0 <= x[i] <= OperandMax[i], the result lies in
/// [0, Limit] and is congruent to the sum of the terms.
///
/// In a binary field R is x^RBits, and divides either all terms or none. Every
/// term has a factor, and the result's degree is at most that of the limit.
///
/// A run-time modulus of n bits is the last operand, and is not zero. Modulus
/// is then 2^n, the limit is that of a Role::Residue, and every term has a
/// factor.
struct KernelSpec {
  Strategy Method = Strategy::Plain;
  BigInt Modulus;
  /// Montgomery's R is 2^RBits. Zero when no term is divided by R.
  unsigned RBits = 0;
  llvm::SmallVector<BigInt, 2> OperandMax;
  llvm::SmallVector<Term, 2> Terms;
  /// Modulus - 1 asks for the canonical residue, and more allows a lazy one.
  /// It may be less only when the sum itself never passes it.
  BigInt Limit;
  /// Asks for floor(sum / Modulus) in place of a residue. The method is then
  /// Barrett's and no coefficient is negative.
  bool Quotient = false;
  /// One for each operand, if the modulus is among them.
  llvm::SmallVector<Role, 0> Roles;

  /// The sum of \p Terms modulo 2^Bits.
  static KernelSpec plain(unsigned Bits, llvm::ArrayRef<BigInt> OperandMax,
                          llvm::ArrayRef<Term> Terms);

  /// The least result for these operands: the meaning of the specification.
  BigInt evaluate(llvm::ArrayRef<BigInt> Operands) const;
  bool multiplies() const;
  /// Over GF(2), the terms are too short for the modulus to matter.
  bool isExactProduct() const;
  /// Over GF(2), its numbers are all as long, in pairs of words that it need
  /// not mix. Each pair of the result is then the same kernel of two words.
  bool isPairwise() const;
  bool isBinary() const { return Method == Strategy::Carryless; }
  bool isRunTime() const { return !Roles.empty(); }
  /// The operand that has this role. For a quotient, \p Factor says which.
  std::optional<unsigned> operandWith(Role Wanted, unsigned Factor = 0) const;
  /// The k of a maximum that is k * 2^n - 1.
  BigInt multipleIn(const BigInt &Max) const { return (Max + 1) / Modulus; }

  /// As RingOp::str writes it.
  std::string str() const;
};

} // namespace modfold

#endif
