// Instructions as polynomials in their operands.

#ifndef MODFOLD_ANALYSIS_POLYNOMIAL_H
#define MODFOLD_ANALYSIS_POLYNOMIAL_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Value;
} // namespace llvm

namespace modfold {

struct Monomial {
  BigInt Coefficient;
  /// At most two, and never a constant.
  llvm::SmallVector<llvm::Value *, 2> Factors;
};

struct Polynomial {
  llvm::SmallVector<Monomial, 2> Monomials;
  BigInt Constant;

  /// Adds Coefficient * A * B. B may be null.
  void add(BigInt Coefficient, llvm::Value *A, llvm::Value *B = nullptr);
  bool isLinear() const;
  /// The value that this merely repeats, if any.
  llvm::Value *copied() const;
};

/// The result is the polynomial modulo 2^Bits, extended to the result's width.
struct WrappingPolynomial {
  Polynomial Sum;
  unsigned Bits;
  bool SignExtended = false;
};

/// Describes additions, subtractions, multiplications, constant left shifts,
/// casts and their disguises.
std::optional<WrappingPolynomial> wrappingPolynomial(llvm::Value *V);

/// The low bits of a value, zero-extended.
struct LowBits {
  llvm::Value *Source;
  unsigned Bits;
  bool operator==(const LowBits &B) const {
    return Source == B.Source && Bits == B.Bits;
  }
};

/// Looks through zero extensions, truncations and masks of low bits.
LowBits lowBitsOf(llvm::Value *V);

} // namespace modfold

#endif
