// The checker must accept what the generator makes, and at small word sizes
// what it accepts is run on every input.

#include "CheckSupport.h"
#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Target/Targets.h"
#include <gtest/gtest.h>
#include <random>

using namespace modfold;
using namespace modfold::test;

TEST(Check, AgreesWithExhaustiveRuns) {
  for (unsigned Bits : {3, 4, 5})
    for (Strategy Method : Strategies)
      for (int64_t M : {7, 32, 57, 61, 90, 113, 509, 961})
        for (const KernelSpec &Spec : smallSpecs(Method, M, Bits)) {
          SCOPED_TRACE(Spec.str() + " at " + std::to_string(Bits));
          Recipe R = buildRecipe(Spec, Bits);
          for (const word::Program &P : representations(R, Bits)) {
            ASSERT_EQ(check::checkKernel(Spec, R, P).value_or(""), "");
            ASSERT_TRUE(isRight(Spec, P));
          }
        }
}

namespace {

class RandomSpecs {
public:
  RandomSpecs(unsigned LimbBits, unsigned MaxLimbs)
      : Engine(LimbBits), LimbBits(LimbBits), MaxLimbs(MaxLimbs) {}

  KernelSpec next() {
    KernelSpec Spec;
    Spec.Method = Strategies[below(std::size(Strategies))];
    do
      Spec.Modulus = modulus();
    while (obstacle(Spec.Method, Spec.Modulus));
    const BigInt &M = Spec.Modulus;
    if (Spec.Method == Strategy::Montgomery)
      Spec.RBits = llvm::alignTo(M.bits() + below(3), LimbBits);
    Spec.Quotient = Spec.Method == Strategy::Barrett && !below(3);

    for (unsigned Count = 1 + below(3); Count; --Count)
      Spec.OperandMax.push_back(below(12) ? bound(M)
                                          : number(below(2 * M.bits())));
    for (unsigned Count = 1 + below(3); Count; --Count)
      Spec.Terms.push_back(term(Spec));
    Spec.Limit = Spec.Quotient ? Spec.evaluate(Spec.OperandMax) : bound(M);
    return Spec;
  }

private:
  unsigned below(unsigned End) { return Engine() % End; }

  BigInt number(unsigned Bits) {
    BigInt X;
    for (unsigned Done = 0; Done < Bits; Done += 32)
      X = (X << 32) + int64_t(Engine());
    return X.low(Bits);
  }

  BigInt modulus() {
    unsigned N = (1 + below(MaxLimbs)) * LimbBits;
    N -= below(2) ? below(2) : below(LimbBits - 1);
    BigInt Top = BigInt::powerOfTwo(N);
    switch (below(5)) {
    case 0:
      return Top;
    case 1:
      return Top - number(1 + below(std::min(N, 64U)));
    case 2:
      for (unsigned Count = 1 + below(3); Count; --Count)
        Top += BigInt(below(3) ? -1 : 1) << below(N) / 8 * 8;
      return Top + (below(2) ? 1 : -1);
    case 3:
      return (number(N / 2) << N / 2) + (below(2) ? 1 : -1);
    default:
      return number(N);
    }
  }

  /// At least M - 1.
  BigInt bound(const BigInt &M) {
    BigInt Choices[] = {M - 1,
                        M - 1,
                        2 * M - 1,
                        M * (1 + below(20)) + number(M.bits() / 2),
                        BigInt::ones(M.bits()),
                        BigInt::ones(llvm::alignTo(M.bits(), LimbBits))};
    return Choices[below(std::size(Choices))];
  }

  Term term(const KernelSpec &Spec) {
    BigInt Sizes[] = {
        1, 1, 1, 2, below(10), number(17), number(Spec.Modulus.bits())};
    Term T{Sizes[below(std::size(Sizes))]};
    if (!Spec.Quotient && !below(3))
      T.Coefficient = -T.Coefficient;
    for (unsigned Count = (1 + below(5)) / 2; Count; --Count)
      T.Factors.push_back(below(Spec.OperandMax.size()));
    llvm::sort(T.Factors);
    T.OverR = Spec.RBits && below(T.Factors.size() == 2 ? 8 : 2);
    return T;
  }

  std::mt19937 Engine;
  unsigned LimbBits, MaxLimbs;
};

} // namespace

TEST(Check, AcceptsRandomKernels) {
  struct Sweep {
    unsigned LimbBits, MaxLimbs, Count;
  };
  for (auto [Bits, MaxLimbs, Count] : {Sweep{3, 5, 300},
                                       {5, 5, 200},
                                       {8, 6, 200},
                                       {32, 9, 100},
                                       {57, 5, 100},
                                       {64, 5, 300},
                                       {64, 17, 15},
                                       {57, 10, 60},
                                       {32, 34, 5}}) {
    RandomSpecs Specs(Bits, MaxLimbs);
    for (unsigned I = 0; I < Count; ++I) {
      KernelSpec Spec = Specs.next();
      SCOPED_TRACE(Spec.str() + " at " + std::to_string(Bits));
      Recipe R = buildRecipe(Spec, Bits);
      for (const word::Program &P : representations(R, Bits))
        ASSERT_EQ(check::checkKernel(Spec, R, P).value_or(""), "");
    }
  }
}

TEST(Check, AcceptsThePTXOfRandomKernels) {
  const Target &T = nvptxTarget("sm_90");
  RandomSpecs Specs(32, 9);
  unsigned Blocks = 0;
  for (unsigned I = 0; I < 300; ++I) {
    KernelSpec Spec = Specs.next();
    SCOPED_TRACE(Spec.str());
    word::Program P = T.represent(buildRecipe(Spec, T.pricing()));
    if (std::optional<Assembly> Block = T.assemblyFor(P, /*IsAlone=*/false)) {
      ++Blocks;
      ASSERT_EQ(check::checkAssembly(P, *Block).value_or(""), "");
    }
  }
  EXPECT_GT(Blocks, 200U);
}
