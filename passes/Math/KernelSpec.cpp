#include "modfold/Math/KernelSpec.h"
#include "modfold/Math/RingOp.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold {

KernelSpec KernelSpec::plain(unsigned Bits, ArrayRef<BigInt> OperandMax,
                             ArrayRef<Term> Terms) {
  KernelSpec Spec;
  Spec.Modulus = BigInt::powerOfTwo(Bits);
  Spec.OperandMax.assign(OperandMax.begin(), OperandMax.end());
  Spec.Terms.assign(Terms.begin(), Terms.end());
  Spec.Limit = BigInt::ones(Bits);
  return Spec;
}

BigInt KernelSpec::evaluate(ArrayRef<BigInt> Operands) const {
  BigInt Sum, SumOverR;
  for (const Term &T : Terms) {
    BigInt Product = T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product *= Operands[Factor];
    (T.OverR ? SumOverR : Sum) += Product;
  }
  if (!SumOverR.isZero())
    Sum += SumOverR * *inverseModulo(BigInt::powerOfTwo(RBits), Modulus);
  return Quotient ? Sum / Modulus : Sum % Modulus;
}

bool KernelSpec::multiplies() const {
  return any_of(Terms, [](const Term &T) {
    return T.OverR || T.Factors.size() == 2 ||
           (T.Factors.size() == 1 && T.Coefficient.abs().bits() > 64);
  });
}

std::string KernelSpec::str() const { return RingOp::of(*this).str(); }

} // namespace modfold
