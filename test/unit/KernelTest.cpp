// Runs recipes and their word programs on random specifications.

#include "modfold/Kernel/FullRadix.h"
#include "modfold/Kernel/ReducedRadix.h"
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
    word::Program P = Round % 5 == 4 && GetParam() <= 60
                          ? reducedRadix(R, GetParam() + 4, GetParam())
                          : fullRadix(R, GetParam(), Scanning(Round % 4));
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
