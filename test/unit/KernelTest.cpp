// Runs recipes and their word programs on random specifications, and checks
// that well-known kernels do no needless work.

#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Kernel/FullRadix.h"
#include "modfold/Kernel/ReducedRadix.h"
#include "llvm/Support/raw_ostream.h"
#include <gtest/gtest.h>
#include <random>

using namespace modfold;

static BigInt two(unsigned Exponent) { return BigInt::powerOfTwo(Exponent); }

namespace {

class Generator {
public:
  explicit Generator(unsigned WordBits)
      : Random(WordBits), WordBits(WordBits) {}

  unsigned below(unsigned Bound) { return Random() % Bound; }

  /// Made of long runs of equal bits, which provoke carries.
  BigInt number(unsigned Bits) {
    BigInt X;
    while (Bits) {
      unsigned Run = 1 + below(std::min(Bits, below(3) ? 2 * WordBits : 3));
      X = (X << Run) + (below(2) ? BigInt::ones(Run) : 0);
      Bits -= Run;
    }
    return X;
  }

  BigInt upTo(const BigInt &Max) {
    BigInt X = number(below(2) ? Max.bits() : below(3)) % (Max + 1);
    return below(2) ? X : Max - X;
  }

  KernelSpec spec() {
    KernelSpec S;
    unsigned Bits = below(2) ? WordBits * (1 + below(4)) : below(4 * WordBits);
    S.Modulus = two(Bits) - number(below(2) ? Bits : below(Bits / 2 + 1));
    do
      S.Method = Strategy(below(5));
    while (obstacle(S.Method, S.Modulus));
    S.Quotient = S.Method == Strategy::Barrett && !below(3);
    if (S.Method == Strategy::Montgomery)
      S.RBits = below(3) ? llvm::alignTo(Bits, WordBits) : 1 + below(2 * Bits);
    for (unsigned I = 0; I < 3; ++I)
      S.OperandMax.push_back(below(4) ? S.Modulus * (1 + below(2)) - 1
                                      : number(below(3 * Bits + 9)));
    do
      S.Terms.push_back(term(S));
    while (below(2));
    S.Limit = S.Quotient ? two(10 * Bits + 30)
                         : S.Modulus - 1 + (below(2) ? number(Bits + 1) : 0);
    return S;
  }

private:
  Term term(const KernelSpec &S) {
    Term T{below(2) ? 1 : number(below(2) ? 3 : 2 * S.Modulus.bits())};
    if (!S.Quotient && !below(3))
      T.Coefficient = -T.Coefficient;
    for (unsigned Count = below(8) ? 1 + below(2) : 0; Count; --Count)
      T.Factors.push_back(below(3));
    llvm::sort(T.Factors);
    T.OverR = S.RBits && below(4);
    return T;
  }

  std::mt19937 Random;
  unsigned WordBits;
};

void expectWithinBounds(const word::Program &P,
                        llvm::ArrayRef<BigInt> Operands) {
  for (auto [W, Value] : llvm::enumerate(P.trace(Operands)))
    ASSERT_LE(Value, P.max(W)) << "word " << W;
}

class RandomKernels : public testing::TestWithParam<unsigned> {};

} // namespace

TEST_P(RandomKernels, MeetTheirSpecifications) {
  Generator G(GetParam());
  for (unsigned Round = 0; Round < 400; ++Round) {
    KernelSpec Spec = G.spec();
    SCOPED_TRACE(Spec.str());
    Recipe R = buildRecipe(Spec, GetParam());
    ASSERT_TRUE(R.ResultMax <= Spec.Limit);
    word::Program P = Round % 6 == 5 && GetParam() <= 60
                          ? reducedRadix(R, GetParam() + 4, GetParam())
                          : fullRadix(R, GetParam(), Scanning(Round % 5));
    for (unsigned Trial = 0; Trial < 6; ++Trial) {
      std::vector<BigInt> Operands;
      for (const BigInt &Max : Spec.OperandMax)
        Operands.push_back(G.upTo(Max));
      std::vector<BigInt> Values = R.evaluate(Operands);
      for (auto [Range, Value] : llvm::zip_equal(R.Ranges, Values))
        ASSERT_TRUE(Range.contains(Interval::point(Value)));
      BigInt Result = P.run(Operands);
      ASSERT_TRUE(Result == Values[R.Result] && Result <= R.ResultMax);
      ASSERT_TRUE((Spec.Quotient ? Result : Result % Spec.Modulus) ==
                  Spec.evaluate(Operands));
      expectWithinBounds(P, Operands);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(WordBits, RandomKernels,
                         testing::Values(3, 5, 32, 57, 64));

static KernelSpec product(Strategy Method, const BigInt &M, const BigInt &Max) {
  bool OverR = Method == Strategy::Montgomery;
  unsigned RBits = OverR ? llvm::alignTo(M.bits(), 64) : 0;
  return {Method, M, RBits, {Max, Max}, {{1, {0, 1}, OverR}}, Max};
}

static unsigned cost(const KernelSpec &Spec) {
  return estimateCost(buildRecipe(Spec, 64), 64);
}

static unsigned countProducts(const KernelSpec &Spec) {
  word::Program P = fullRadix(buildRecipe(Spec, 64), 64, Scanning::Rows);
  llvm::BitVector Live = P.liveWords();
  return llvm::count_if(P.Operations, [&](const word::Operation &O) {
    return O.Op == word::Opcode::Multiply && (Live[O.Low] || Live[O.High]);
  });
}

static BigInt p256() { return two(256) - two(224) + two(192) + two(96) - 1; }

TEST(Recipe, FoldsAtAWordAndThenAtTheModulus) {
  Recipe R = buildRecipe(
      product(Strategy::Crandall, two(255) - 19, BigInt::ones(256)), 64);
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  R.print(OS);
  EXPECT_EQ(Text, "v2 = 1*v0*v1, at most 2^512 - 2^257 + 1\n"
                  "v3, v4 = v2 split at 256, at most 2^256 - 1\n"
                  "v5 = 1*v3 + 38*v4, at most 2^261 + 2^259 - 2^256 - 115\n"
                  "v6, v7 = v5 split at 255, at most 2^255 - 1\n"
                  "v8 = 1*v6 + 19*v7, at most 2^255 + 1443\n"
                  "result v8\n");
}

TEST(Recipe, NeedsNoFinalSubtractionWithTwoSpareBits) {
  BigInt M = two(254) / 3 * 2 + 1;
  EXPECT_EQ(
      buildRecipe(product(Strategy::Montgomery, M, 2 * M), 64).Steps.size(),
      1U);
  EXPECT_EQ(
      buildRecipe(product(Strategy::Montgomery, M, M - 1), 64).Steps.back().Op,
      Step::Difference);
}

TEST(Recipe, RanksStrategies) {
  auto Cost = [](Strategy Method, const BigInt &M) {
    return cost(product(Method, M, BigInt::ones(llvm::alignTo(M.bits(), 64))));
  };
  BigInt P384 = two(384) - two(128) - two(96) + two(32) - 1;
  BigInt Dense = two(256) / 11 * 10 + 1;
  EXPECT_LT(Cost(Strategy::Crandall, two(255) - 19),
            Cost(Strategy::Montgomery, two(255) - 19));
  EXPECT_LT(Cost(Strategy::Solinas, P384), Cost(Strategy::Montgomery, P384));
  EXPECT_LT(Cost(Strategy::Montgomery, p256()),
            Cost(Strategy::Solinas, p256()));
  EXPECT_LT(Cost(Strategy::Montgomery, Dense), Cost(Strategy::Barrett, Dense));
}

TEST(FullRadix, LeavesOutNeedlessProducts) {
  BigInt Max = BigInt::ones(256);
  EXPECT_EQ(countProducts(KernelSpec::plain(512, {Max}, {{1, {0, 0}}})), 10U);
  EXPECT_EQ(countProducts(product(Strategy::Plain, two(256), Max)), 10U);
  EXPECT_EQ(countProducts(product(Strategy::Montgomery, p256(), Max)), 16U + 8);
}

TEST(Program, Prints) {
  KernelSpec Sum = KernelSpec::plain(8, {31, 3}, {{1, {0}}, {1, {1}}});
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  fullRadix(buildRecipe(Sum, 4), 4, Scanning::Rows).print(OS);
  EXPECT_EQ(Text, "operand w1 w2<=0x1\n"
                  "operand w3<=0x3\n"
                  "step 0: w4 w5<=0x1 = add w3 w1\n"
                  "step 0: w6<=0x2 w7<=0x0 = add w2 0x0 w5\n"
                  "result w4 w6\n");
}
