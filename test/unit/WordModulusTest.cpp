// The checker has no specification for these programs, so every input is tried.

#include "modfold/Kernel/WordModulus.h"
#include <gtest/gtest.h>
#include <map>

using namespace modfold;
using word::Modular;

namespace {

class WordModulus : public testing::TestWithParam<unsigned> {
protected:
  void SetUp() override {
    for (Modular Operation : {Modular::Add, Modular::Subtract,
                              Modular::Remainder, Modular::Product})
      Programs[Operation] = word::modularProgram(Operation, GetParam());
  }
  int run(Modular Operation, llvm::ArrayRef<BigInt> Operands) const {
    return Programs.at(Operation).run(Operands).lowWord();
  }

  const int R = 1 << GetParam();
  std::map<Modular, word::Program> Programs;
};

TEST_P(WordModulus, AddsAndSubtractsResidues) {
  for (int M = 1; M < R; ++M)
    for (int X = 0; X < M; ++X)
      for (int Y = 0; Y < M; ++Y) {
        ASSERT_EQ(run(Modular::Add, {X, Y, M}), (X + Y) % M)
            << X << " + " << Y << " mod " << M;
        ASSERT_EQ(run(Modular::Subtract, {X, Y, M}), (X + M - Y) % M)
            << X << " - " << Y << " mod " << M;
      }
}

TEST_P(WordModulus, ReducesAnyWord) {
  for (int M = 1; M < R; ++M)
    for (int X = 0; X < R; ++X)
      ASSERT_EQ(run(Modular::Remainder, {X, M, (R - 1) / M}), X % M)
          << X << " mod " << M;
}

TEST_P(WordModulus, MultipliesResidueByAnyWord) {
  for (int M = 1; M < R; M += 2) {
    int Inverse = 1;
    while (Inverse * M % R != 1)
      Inverse += 2;
    for (int X = 0; X < R; ++X)
      for (int Y = 0; Y < (X < M ? R : M); ++Y) {
        int Product = run(Modular::Product, {X, Y, M, Inverse});
        ASSERT_TRUE(Product < M && Product * R % M == X * Y % M)
            << X << " * " << Y << " mod " << M << " gave " << Product;
      }
  }
}

INSTANTIATE_TEST_SUITE_P(ShortWords, WordModulus, testing::Values(4, 5, 6));

} // namespace
