#include "modfold/Math/KernelSpec.h"
#include "modfold/Math/Binary.h"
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

static BigInt evaluateBinary(const KernelSpec &Spec,
                             ArrayRef<BigInt> Operands) {
  BigInt Sum;
  for (const Term &T : Spec.Terms) {
    BigInt Product = T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product = binary::multiply(Operands[Factor], Product);
    Sum = binary::add(Sum, Product);
  }
  return binary::reduce(Sum, Spec.Modulus, Spec.RBits);
}

bool KernelSpec::isPairwise() const {
  return isBinary() && !RBits && binary::degree(Modulus) <= 64 &&
         Limit.bits() % 128 == 0 &&
         all_of(OperandMax, [&](const BigInt &Max) { return Max == Limit; }) &&
         all_of(Terms, [](const Term &T) { return T.Factors.size() == 1; });
}

bool KernelSpec::isExactProduct() const {
  return isBinary() && !RBits && all_of(Terms, [&](const Term &T) {
           unsigned Degree = binary::degree(T.Coefficient);
           for (unsigned Factor : T.Factors)
             Degree += binary::degree(OperandMax[Factor]);
           return Degree < binary::degree(Modulus);
         });
}

BigInt KernelSpec::evaluate(ArrayRef<BigInt> Operands) const {
  assert(Operands.size() == OperandMax.size() && "one value for each operand");
  if (isBinary())
    return evaluateBinary(*this, Operands);
  const BigInt &M = isRunTime() ? Operands.back() : Modulus;
  BigInt Sum, SumOverR;
  for (const Term &T : Terms) {
    BigInt Product = T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product *= Operands[Factor];
    (T.OverR ? SumOverR : Sum) += Product;
  }
  if (!SumOverR.isZero())
    Sum += SumOverR * *inverseModulo(BigInt::powerOfTwo(RBits), M);
  return Quotient ? Sum / M : Sum % M;
}

std::optional<unsigned> KernelSpec::operandWith(Role Wanted,
                                                unsigned Factor) const {
  auto Skipped =
      std::count(Roles.begin(), Roles.begin() + Factor, Role::Factor);
  for (auto [Index, Each] : enumerate(Roles))
    if (Each == Wanted && !Skipped--)
      return Index;
  return std::nullopt;
}

bool KernelSpec::multiplies() const {
  return any_of(Terms, [](const Term &T) {
    return T.OverR || T.Factors.size() == 2 ||
           (T.Factors.size() == 1 && T.Coefficient.abs().bits() > 64);
  });
}

std::string KernelSpec::str() const { return RingOp::of(*this).str(); }

} // namespace modfold
