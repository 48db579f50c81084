#include "modfold/Math/RingOp.h"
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

TEST(RingOp, KernelEvaluates) {
  KernelSpec Spec = RingOp::parse("sum montgomery 2*x0*x1/R + -1*x0 + 5 mod 13 "
                                  "rbits 4 max 15 12 limit 15")
                        .value()
                        .kernel();
  EXPECT_EQ(Spec.evaluate({8, 7}), 4);
}

TEST(RingOp, RoundTrips) {
  for (const char *Text :
       {"enter any mod 127 i16 max 1000 limit open",
        "sum for crandall 1*x0*x1 + -1*x2 mod 127 max 1000 open open limit 126",
        "sum montgomery 1*x0*x0/R mod 127 rbits 64 max 253@1 limit 253@1",
        "sum montgomery 1*x0*R mod i256 max 255 limit least@1",
        "sum barrett 1*x0 div 7 max 99 limit 14",
        "sum crandall 1*x0*x0 mod 127 loose lanes 4 max 255 limit 255",
        "leave montgomery mod i256 max least limit least"})
    EXPECT_EQ(RingOp::parse(Text).value().str(), Text);
}

TEST(RingOp, RefusesNonsense) {
  for (const char *Text :
       {"", "sum barrett 1*x1 mod 7 max 9 limit 6",
        "sum montgomery 1*x0 mod 8 max 9 limit 7",
        "sum barrett 1*x0/R mod 7 max 9 limit 6",
        "sum barrett 1*x0 mod 7 max 9",
        "sum any 1*x0/R mod 7 rbits 4 max 9 limit 6",
        "enter any mod 7 max 9 limit 9",
        "sum montgomery 1*x0*x0 mod i256 max least limit least"})
    EXPECT_FALSE(RingOp::parse(Text)) << Text;
}
