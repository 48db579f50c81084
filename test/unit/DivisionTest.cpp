// Runs the straight-line steps of long division. At twelve bits a word every
// rare correction is common.

#include "modfold/Kernel/Division.h"
#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace modfold;

namespace {

class Steps {
public:
  Steps(unsigned WordBits, unsigned Words)
      : W(BigInt::powerOfTwo(WordBits)),
        Whole(BigInt::powerOfTwo(Words * WordBits)),
        Reciprocal(word::reciprocalProgram(WordBits, Words)),
        Digit(word::digitProgram(WordBits, Words)) {}

  void checkReciprocal(const BigInt &D) const {
    BigInt Left = Whole * W - (W + Reciprocal.run(D)) * D;
    EXPECT_TRUE(Left > 0 && 2 * Left <= 3 * D) << D.str();
  }

  /// Divides the values around each of \p Quotients times \p D.
  void checkDigits(const BigInt &D, ArrayRef<BigInt> Quotients) const {
    BigInt V = Reciprocal.run(D);
    for (const BigInt &Q : Quotients)
      for (const BigInt &R : {BigInt(0), std::min(W, D) - 1, D - 1}) {
        if (Q == W && (Whole == W || R >= W))
          continue;
        BigInt Both = Digit.run({Q * D + R, D, V});
        EXPECT_TRUE(Both / Whole == std::min(Q, W - 1) &&
                    (Q == W || Both % Whole == R))
            << (Q * D + R).str() << " / " << D.str();
      }
  }

  const BigInt W, Whole;

private:
  word::Program Reciprocal, Digit;
};

TEST(Division, ReciprocalsAtSixteenBits) {
  Steps One(16, 1), Two(16, 2);
  for (int64_t D = 1 << 15; D < 1 << 16; ++D) {
    One.checkReciprocal(D);
    Two.checkReciprocal((D << 16) + 1);
    Two.checkReciprocal((D << 16) + 65535);
  }
}

TEST(Division, DigitsAtTwelveBits) {
  Steps One(12, 1), Two(12, 2);
  SmallVector<BigInt> Quotients = {0,    1,    2047, 2048, 3200,
                                   4093, 4094, 4095, 4096};
  for (int D = 1 << 11; D < 1 << 12; D += 3)
    One.checkDigits(D, Quotients);
  for (int D = 1 << 23; D < 1 << 24; D += 9391)
    Two.checkDigits(D, Quotients);
}

TEST(Division, EdgesAtFullWords) {
  std::mt19937_64 Random(1);
  for (unsigned Bits : {32, 64}) {
    Steps One(Bits, 1), Two(Bits, 2);
    const BigInt &W = One.W;
    auto Word = [&] {
      BigInt X = BigInt::fromUnsigned(APInt(64, Random() >> Random() % 64));
      return (Random() % 2 ? X : -1 - X).low(Bits);
    };
    for (unsigned I = 0; I < 500; ++I) {
      BigInt Top = Word().low(Bits - 1) + W / 2, D = Top * W + Word();
      One.checkReciprocal(Top);
      Two.checkReciprocal(D);
      One.checkDigits(Top, {Word(), W - 1});
      Two.checkDigits(D, {Word(), W - 1, W});
    }
  }
}

} // namespace
