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
  /// Whether it is multiplied by R. Only a looped modulus, whose R is not
  /// known, needs this.
  bool TimesR = false;
};

/// For all operands with 0 <= x[i] <= OperandMax[i], the result lies in
/// [0, Limit] and is congruent to the sum of the terms.
///
/// In a binary field R is x^RBits, and divides either all terms or none. Every
/// term has a factor, and the result is always the least residue.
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

  /// The sum of \p Terms modulo 2^Bits.
  static KernelSpec plain(unsigned Bits, llvm::ArrayRef<BigInt> OperandMax,
                          llvm::ArrayRef<Term> Terms);

  /// The least result for these operands: the meaning of the specification.
  BigInt evaluate(llvm::ArrayRef<BigInt> Operands) const;
  bool multiplies() const;
  /// Over GF(2), the terms are too short for the modulus to matter.
  bool isExactProduct() const;
  bool isBinary() const { return Method == Strategy::Carryless; }

  /// As RingOp::str writes it.
  std::string str() const;
};

} // namespace modfold

#endif
