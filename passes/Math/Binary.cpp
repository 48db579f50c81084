#include "modfold/Math/Binary.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

using namespace llvm;

namespace modfold::binary {

namespace {

/// Room for a polynomial, to which shifted ones are added in place.
class Total {
public:
  Total(const BigInt &Start, unsigned Bits) : Words(Bits / 64 + 2) {
    add(Start.toAPInt(Start.bits() + 1), 0);
  }
  void add(const APInt &X, unsigned Shift) {
    for (unsigned I = 0; I < X.getActiveWords(); ++I) {
      __uint128_t Moved = __uint128_t(X.getRawData()[I]) << Shift % 64;
      Words[Shift / 64 + I] ^= uint64_t(Moved);
      Words[Shift / 64 + I + 1] ^= uint64_t(Moved >> 64);
    }
  }
  bool operator[](unsigned Bit) const {
    return Words[Bit / 64] >> Bit % 64 & 1;
  }
  BigInt value() const {
    return BigInt::fromUnsigned(APInt(64 * Words.size(), Words));
  }

private:
  SmallVector<uint64_t, 24> Words;
};

} // namespace

static APInt bitsOf(const BigInt &X) { return X.toAPInt(X.bits() + 1); }

unsigned weight(const BigInt &X) { return bitsOf(X).popcount(); }

SmallVector<unsigned> exponents(const BigInt &X) {
  SmallVector<unsigned> Found;
  APInt Bits = bitsOf(X);
  for (unsigned I = 0; I < X.bits(); ++I)
    if (Bits[I])
      Found.push_back(I);
  return Found;
}

BigInt random(std::mt19937_64 &Source, unsigned Bits) {
  SmallVector<uint64_t, 16> Words(Bits / 64 + 1);
  for (uint64_t &Word : Words)
    Word = Source();
  return BigInt::fromUnsigned(APInt(64 * Words.size(), Words)).low(Bits);
}

BigInt add(const BigInt &X, const BigInt &Y) {
  unsigned Bits = std::max(X.bits(), Y.bits()) + 1;
  return BigInt::fromUnsigned(X.toAPInt(Bits) ^ Y.toAPInt(Bits));
}

BigInt multiply(const BigInt &X, const BigInt &Y) {
  Total Product(0, X.bits() + Y.bits());
  APInt Row = bitsOf(X);
  for (unsigned Exponent : exponents(Y))
    Product.add(Row, Exponent);
  return Product.value();
}

std::pair<BigInt, BigInt> divide(const BigInt &X, const BigInt &F) {
  Total Quotient(0, X.bits()), Rest(X, X.bits());
  APInt Divisor = bitsOf(F);
  for (unsigned Bit = X.bits(); Bit-- > degree(F);)
    if (Rest[Bit]) {
      Rest.add(Divisor, Bit - degree(F));
      Quotient.add(APInt(1, 1), Bit - degree(F));
    }
  return {Quotient.value(), Rest.value()};
}

BigInt reduce(const BigInt &X, const BigInt &F, unsigned Exponent) {
  Total Rest(X, X.bits() + F.bits() + Exponent);
  APInt Divisor = bitsOf(F);
  for (unsigned Bit = 0; Bit < Exponent; ++Bit)
    if (Rest[Bit])
      Rest.add(Divisor, Bit);
  return divide(Rest.value() >> Exponent, F).second;
}

std::optional<BigInt> inverse(const BigInt &X, const BigInt &F) {
  BigInt Rest[] = {F, reduce(X, F)}, Factor[] = {0, 1};
  while (!Rest[1].isZero()) {
    auto [Quotient, Remainder] = divide(Rest[0], Rest[1]);
    Rest[0] = std::exchange(Rest[1], Remainder);
    Factor[0] =
        std::exchange(Factor[1], add(Factor[0], multiply(Quotient, Factor[1])));
  }
  return Rest[0] == 1 ? std::optional(Factor[0]) : std::nullopt;
}

std::optional<int> logarithm(const BigInt &X, const BigInt &F) {
  APInt Modulus = bitsOf(F), Up = reduce(X, F).toAPInt(F.bits() + 1), Down = Up;
  if (Up.isPowerOf2())
    return Up.logBase2();
  for (int Steps = 1; F.isOdd() && Steps <= int(2 * F.bits() + 192); ++Steps) {
    Up <<= 1;
    if (Up[degree(F)])
      Up ^= Modulus;
    if (Down[0])
      Down ^= Modulus;
    Down.lshrInPlace(1);
    if (Up == 1 || Down == 1)
      return Up == 1 ? -Steps : Steps;
  }
  return std::nullopt;
}

BigInt inverseSeries(const BigInt &F, unsigned Bits) {
  Total Inverse(0, Bits), Rest(1, F.bits() + Bits);
  for (unsigned Bit = 0; Bit < Bits; ++Bit)
    if (Rest[Bit]) {
      Rest.add(bitsOf(F), Bit);
      Inverse.add(APInt(1, 1), Bit);
    }
  return Inverse.value();
}

std::string readable(const BigInt &F) {
  constexpr unsigned MaxTerms = 7;
  if (weight(F) > MaxTerms)
    return "the polynomial " + F.str();
  std::string Text;
  for (SmallVector<unsigned> Left = exponents(F); !Left.empty();
       Left.pop_back()) {
    Text += Left.back() > 1 ? "x^" + std::to_string(Left.back())
            : Left.back()   ? "x"
                            : "1";
    Text += Left.size() > 1 ? " + " : "";
  }
  return Text;
}

} // namespace modfold::binary
