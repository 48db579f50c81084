#include "modfold/Math/BigInt.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace modfold {

BigInt BigInt::fromSigned(const APInt &Bits) {
  BigInt Result;
  Result.Value = Bits.sextOrTrunc(alignTo(Bits.getSignificantBits(), 64));
  return Result;
}

BigInt BigInt::fromUnsigned(const APInt &Bits) {
  BigInt Result;
  Result.Value = Bits.zextOrTrunc(alignTo(Bits.getActiveBits() + 1, 64));
  return Result;
}

BigInt BigInt::powerOfTwo(unsigned Exponent) {
  return fromUnsigned(APInt::getOneBitSet(Exponent + 1, Exponent));
}

BigInt BigInt::ones(unsigned Bits) {
  return fromUnsigned(APInt::getLowBitsSet(Bits + 1, Bits));
}

std::optional<BigInt> BigInt::parse(StringRef Text) {
  bool Negative = Text.consume_front("-");
  APInt Magnitude;
  if (Text.getAsInteger(0, Magnitude))
    return std::nullopt;
  return Negative ? -fromUnsigned(Magnitude) : fromUnsigned(Magnitude);
}

std::string BigInt::str() const {
  if (bits() <= 32)
    return toString(Value, 10, /*Signed=*/true);
  return toString(Value, 16, /*Signed=*/true, /*formatAsCLiteral=*/true,
                  /*UpperCase=*/false);
}

BigInt BigInt::low(unsigned Bits) const {
  return Bits ? fromUnsigned(toAPInt(Bits)) : 0;
}

BigInt BigInt::operator<<(unsigned Amount) const {
  return fromSigned(toAPInt(bits() + 1 + Amount) << Amount);
}

BigInt BigInt::operator>>(unsigned Amount) const {
  return fromSigned(Value.ashr(std::min(Amount, width() - 1)));
}

BigInt operator+(const BigInt &A, const BigInt &B) {
  unsigned Width = std::max(A.bits(), B.bits()) + 2;
  return BigInt::fromSigned(A.toAPInt(Width) + B.toAPInt(Width));
}

BigInt operator-(const BigInt &A, const BigInt &B) {
  unsigned Width = std::max(A.bits(), B.bits()) + 2;
  return BigInt::fromSigned(A.toAPInt(Width) - B.toAPInt(Width));
}

BigInt operator*(const BigInt &A, const BigInt &B) {
  unsigned Width = A.bits() + B.bits() + 2;
  return BigInt::fromSigned(A.toAPInt(Width) * B.toAPInt(Width));
}

BigInt operator/(const BigInt &A, const BigInt &B) {
  assert(!B.isZero() && "division by zero");
  unsigned Width = std::max(A.bits(), B.bits()) + 2;
  return BigInt::fromSigned(APIntOps::RoundingSDiv(
      A.toAPInt(Width), B.toAPInt(Width), APInt::Rounding::DOWN));
}

BigInt operator%(const BigInt &A, const BigInt &B) { return A - A / B * B; }

bool operator<(const BigInt &A, const BigInt &B) {
  if (A.width() == B.width())
    return A.Value.slt(B.Value);
  return A.width() < B.width() ? !B.isNegative() : A.isNegative();
}

std::optional<BigInt> inverseModulo(const BigInt &A, const BigInt &M) {
  assert(M > 0 && "a modulus is positive");
  // Euclid's algorithm, keeping each remainder's multiple of A.
  BigInt Remainder = M, Next = A % M, Multiple = 0, NextMultiple = 1;
  while (!Next.isZero()) {
    BigInt Quotient = Remainder / Next;
    Remainder -= Quotient * Next;
    Multiple -= Quotient * NextMultiple;
    std::swap(Remainder, Next);
    std::swap(Multiple, NextMultiple);
  }
  if (Remainder != 1)
    return std::nullopt;
  return Multiple % M;
}

raw_ostream &operator<<(raw_ostream &OS, const BigInt &X) {
  return OS << X.str();
}

} // namespace modfold
