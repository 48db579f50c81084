#include "modfold/Math/KernelSpec.h"
#include <gtest/gtest.h>

using namespace modfold;

static BigInt two(unsigned Exponent) { return BigInt::powerOfTwo(Exponent); }

TEST(BigInt, AgreesWithMachineIntegers) {
  for (int64_t A = -9; A <= 9; ++A)
    for (int64_t B = -9; B <= 9; ++B)
      for (unsigned Shift : {0, 60, 63, 64, 200}) {
        BigInt X = BigInt(A) << Shift, Y = BigInt(B) << Shift;
        EXPECT_EQ(X + Y, BigInt(A + B) << Shift);
        EXPECT_EQ(X - Y, BigInt(A - B) << Shift);
        EXPECT_EQ(X * Y >> 2 * Shift, A * B);
        EXPECT_EQ(X < Y, A < B);
        if (B)
          EXPECT_EQ(X % Y, BigInt((A % B + B) % B) << Shift);
      }
}

TEST(BigInt, Inverts) {
  BigInt P = two(255) - 19;
  EXPECT_EQ(*inverseModulo(2, P), (P + 1) / 2);
  EXPECT_FALSE(inverseModulo(6, 9));
}

TEST(Modulus, ReadsAsPeopleWriteIt) {
  EXPECT_EQ(readable(two(255) - 19), "2^255 - 19");
  EXPECT_EQ(readable(two(256) - two(32) - 977), "2^256 - 2^32 - 977");
  EXPECT_EQ(readable(two(64) - two(32) + 1), "2^64 - 2^32 + 1");
  EXPECT_EQ(readable(65537), "65537");
}

TEST(Modulus, AllowsStrategiesByShape) {
  BigInt Sparse = two(448) - two(224) - 1;
  EXPECT_FALSE(obstacle(Strategy::Crandall, two(521) - 1));
  EXPECT_TRUE(obstacle(Strategy::Crandall, Sparse));
  EXPECT_FALSE(obstacle(Strategy::Solinas, Sparse));
  EXPECT_TRUE(obstacle(Strategy::Solinas, two(300) / 3));
  EXPECT_TRUE(obstacle(Strategy::Montgomery, Sparse + 1));
}

TEST(KernelSpec, RoundTripsAndEvaluates) {
  const char *Text =
      "montgomery 2*x0*x1/R + -1*x0 + 5 mod 13 rbits 4 max 15 12 limit 15";
  std::optional<KernelSpec> Spec = KernelSpec::parse(Text);
  ASSERT_TRUE(Spec);
  EXPECT_EQ(Spec->str(), Text);
  EXPECT_EQ(Spec->evaluate({8, 7}), 4);
}

TEST(KernelSpec, RefusesNonsense) {
  for (const char *Text :
       {"", "barrett 1*x1 mod 7 max 9 limit 6",
        "montgomery 1*x0 mod 8 max 9 limit 7",
        "barrett 1*x0/R mod 7 max 9 limit 6", "barrett 1*x0 mod 7 max 9"})
    EXPECT_FALSE(KernelSpec::parse(Text)) << Text;
}
