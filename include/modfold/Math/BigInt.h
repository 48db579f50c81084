// A signed integer of unlimited size.

#ifndef MODFOLD_MATH_BIGINT_H
#define MODFOLD_MATH_BIGINT_H

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace modfold {

/// Division and right shifts round down, so a remainder has the divisor's sign.
class BigInt {
public:
  BigInt(int64_t Small = 0) : Value(64, Small, /*isSigned=*/true) {}

  static BigInt fromSigned(const llvm::APInt &Bits);
  static BigInt fromUnsigned(const llvm::APInt &Bits);
  static BigInt powerOfTwo(unsigned Exponent);
  /// 2^Bits - 1.
  static BigInt ones(unsigned Bits);
  /// Reads what str() writes.
  static std::optional<BigInt> parse(llvm::StringRef Text);

  /// The low \p Width bits, in two's complement.
  llvm::APInt toAPInt(unsigned Width) const { return Value.sextOrTrunc(Width); }
  uint64_t lowWord() const { return Value.getRawData()[0]; }
  /// Decimal when short, otherwise hexadecimal.
  std::string str() const;

  bool isZero() const { return Value.isZero(); }
  bool isNegative() const { return Value.isNegative(); }
  bool isOdd() const { return Value[0]; }
  bool isPowerOfTwo() const { return !isNegative() && Value.isPowerOf2(); }
  /// The length without a sign bit: 0 for 0 and -1, 8 for 255 and -256.
  unsigned bits() const { return Value.getSignificantBits() - 1; }
  /// Not for zero.
  unsigned trailingZeros() const { return Value.countr_zero(); }
  BigInt abs() const { return isNegative() ? -*this : *this; }
  /// The value modulo 2^Bits.
  BigInt low(unsigned Bits) const;

  BigInt operator-() const { return BigInt() - *this; }
  BigInt operator<<(unsigned Amount) const;
  BigInt operator>>(unsigned Amount) const;
  friend BigInt operator+(const BigInt &A, const BigInt &B);
  friend BigInt operator-(const BigInt &A, const BigInt &B);
  friend BigInt operator*(const BigInt &A, const BigInt &B);
  friend BigInt operator/(const BigInt &A, const BigInt &B);
  friend BigInt operator%(const BigInt &A, const BigInt &B);
  BigInt &operator+=(const BigInt &B) { return *this = *this + B; }
  BigInt &operator-=(const BigInt &B) { return *this = *this - B; }
  BigInt &operator*=(const BigInt &B) { return *this = *this * B; }

  friend bool operator==(const BigInt &A, const BigInt &B) {
    return A.width() == B.width() && A.Value == B.Value;
  }
  friend bool operator<(const BigInt &A, const BigInt &B);
  friend bool operator!=(const BigInt &A, const BigInt &B) { return !(A == B); }
  friend bool operator>(const BigInt &A, const BigInt &B) { return B < A; }
  friend bool operator<=(const BigInt &A, const BigInt &B) { return !(B < A); }
  friend bool operator>=(const BigInt &A, const BigInt &B) { return !(A < B); }

private:
  unsigned width() const { return Value.getBitWidth(); }

  /// Held in the fewest whole 64-bit words.
  llvm::APInt Value;
};

/// The X in [0, M) with A * X = 1 (mod M), if there is one.
std::optional<BigInt> inverseModulo(const BigInt &A, const BigInt &M);

llvm::raw_ostream &operator<<(llvm::raw_ostream &OS, const BigInt &X);

} // namespace modfold

#endif
