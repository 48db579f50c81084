#include "modfold/Math/AdditionChain.h"
#include "modfold/Math/Primality.h"
#include <gtest/gtest.h>
#include <random>

using namespace modfold;

static BigInt two(unsigned Exponent) { return BigInt::powerOfTwo(Exponent); }

TEST(Primality, AgreesWithASieve) {
  constexpr int Limit = 20000;
  std::vector<bool> Composite(Limit);
  std::vector<int> Fermat, Lucas;
  for (int N = 2; N < Limit; ++N) {
    for (int Multiple = 2 * N; Multiple < Limit; Multiple += N)
      Composite[Multiple] = true;
    EXPECT_EQ(isPrime(N), !Composite[N]) << N;
    if (N % 2 && Composite[N] && isStrongProbablePrime(N))
      Fermat.push_back(N);
    if (N % 2 && Composite[N] && isStrongLucasProbablePrime(N))
      Lucas.push_back(N);
  }
  // OEIS A001262 and A217255.
  EXPECT_EQ(Fermat, (std::vector{2047, 3277, 4033, 4681, 8321, 15841}));
  EXPECT_EQ(Lucas, (std::vector{5459, 5777, 10877, 16109, 18971}));
  EXPECT_FALSE(isPrime(0));
  EXPECT_FALSE(isPrime(1));
}

TEST(Primality, RejectsStrongPseudoprimes) {
  // Squares of Wieferich primes, composite Mersenne and Fermat numbers, and the
  // least strong pseudoprime to the first 13 prime bases.
  for (const BigInt &N :
       {BigInt(1093 * 1093), BigInt(3511 * 3511), two(257) - 1, two(128) + 1,
        BigInt(1287836182261) * 2575672364521}) {
    EXPECT_TRUE(isStrongProbablePrime(N)) << N.str();
    EXPECT_FALSE(isPrime(N)) << N.str();
  }
}

TEST(Primality, AcceptsFieldPrimes) {
  for (const BigInt &N : {two(64) - two(32) + 1, two(127) - 1, two(130) - 5,
                          two(224) - two(96) + 1, two(255) - 19, two(521) - 1})
    EXPECT_TRUE(isPrime(N)) << N.str();
}

static BigInt exponentOf(const AdditionChain &Chain) {
  std::vector<BigInt> Values = {1};
  for (auto [Source, Squarings, Factor] : Chain.Steps)
    Values.push_back((Values.at(Source) << Squarings) + Values.at(Factor));
  return Values.back() << Chain.FinalSquarings;
}

TEST(AdditionChain, ReachesItsExponent) {
  for (int Exponent = 1; Exponent < 5000; ++Exponent)
    ASSERT_EQ(exponentOf(findChain(Exponent)), Exponent);

  std::mt19937 Random(1);
  for (int Trial = 0; Trial < 1000; ++Trial) {
    BigInt Exponent;
    unsigned LongestRun = 1 + Random() % 100;
    for (unsigned Runs = 1 + Random() % 20; Runs--;) {
      unsigned Ones = 1 + Random() % LongestRun;
      Exponent = ((Exponent << Ones) + BigInt::ones(Ones))
                 << Random() % LongestRun;
    }
    ASSERT_EQ(exponentOf(findChain(Exponent)), Exponent) << Exponent.str();
  }
}

TEST(AdditionChain, IsShort) {
  EXPECT_EQ(findChain(1).length(), 0U);
  EXPECT_EQ(findChain(65537).length(), 17U);
  // Square-and-multiply takes 501, 892 and 382 products.
  EXPECT_LE(findChain(two(252) - 2).length(), 265U);
  EXPECT_LE(findChain(two(448) - two(224) - 3).length(), 465U);
  EXPECT_LE(findChain(two(256) / 3).length(), 310U);
}
