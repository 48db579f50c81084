// Kernels whose modulus is an operand, with words so short that every modulus
// and every operand can be tried.

#include "CheckSupport.h"
#include "modfold/Kernel/RunTime.h"
#include "llvm/ADT/Sequence.h"
#include <gtest/gtest.h>

using namespace llvm;
using namespace modfold;

namespace {

constexpr unsigned WordBits = 4;

struct Operand {
  Role Is;
  int64_t Max;
};

/// The result is to be below \p Times the modulus.
KernelSpec specOf(unsigned Bits, ArrayRef<Term> Terms,
                  ArrayRef<Operand> Operands, int64_t Times) {
  KernelSpec Spec{Strategy::Montgomery, 1 << Bits};
  Spec.RBits = Terms[0].OverR ? alignTo(Bits, WordBits) : 0;
  Spec.Terms.assign(Terms.begin(), Terms.end());
  for (auto [Is, Max] : Operands) {
    Spec.Roles.push_back(Is);
    Spec.OperandMax.push_back(Max);
  }
  Spec.Roles.push_back(Role::Modulus);
  Spec.OperandMax.push_back((1 << Bits) - 1);
  Spec.Limit = (Times << Bits) - 1;
  return Spec;
}

std::vector<KernelSpec> specs() {
  constexpr Role Residue = Role::Residue, Number = Role::Number;
  std::vector<KernelSpec> All;
  for (unsigned Bits : {3, 4, 5}) {
    Operand Least{Residue, (1 << Bits) - 1}, Twice{Residue, (2 << Bits) - 1};
    int64_t Radix = (1 << alignTo(Bits, WordBits)) - 1;
    All.push_back(specOf(Bits, {{1, {0}}, {1, {1}}}, {Least, Least}, 1));
    All.push_back(specOf(Bits, {{3, {0}}, {-1, {1}}}, {Least, Least}, 1));
    All.push_back(specOf(Bits, Term{1, {0, 1}, true},
                         {Least, Least, {Role::Inverse, Radix}}, 1));
    All.push_back(specOf(Bits, {{-1, {0, 0}, true}, {1, {1}}},
                         {Least, Least, {Role::NegatedInverse, 15}}, 1));
    if (Bits > WordBits)
      continue;
    All.push_back(
        specOf(Bits, Term{1, {0}}, {{Number, 15}, {Role::Ratio, 15}}, 1));
    if (Bits == WordBits)
      continue;
    All.push_back(specOf(Bits, {{1, {0}}, {-1, {1}}}, {Twice, Least}, 2));
    All.push_back(
        specOf(Bits, Term{1, {0, 1}},
               {{Number, 15}, {Role::Factor, 7}, {Role::Quotient, 15}}, 2));
  }
  return All;
}

/// The values that operand \p Index may have, after those in \p Given.
SmallVector<int64_t> choices(const KernelSpec &Spec, ArrayRef<int64_t> Given,
                             int64_t M) {
  int64_t Size = Spec.OperandMax[Given.size()].lowWord() + 1;
  Role Is = Spec.Roles[Given.size()];
  SmallVector<int64_t> All;
  for (int64_t X : seq(Size)) {
    int64_t Scaled = Size * (Is == Role::Quotient ? Given.back() : 1) - X * M;
    if (Is == Role::Residue || Is == Role::Factor
            ? X < Size / int64_t(Spec.Modulus.lowWord()) * M
        : Is == Role::Quotient || Is == Role::Ratio ? 0 <= Scaled && Scaled <= M
        : Is == Role::Inverse                       ? X * M % Size == 1
        : Is == Role::NegatedInverse ? X * M % Size == Size - 1
                                     : Is == Role::Number || X == M)
      All.push_back(X);
  }
  return All;
}

bool isRight(const KernelSpec &Spec, const word::Program &P,
             SmallVector<int64_t> Given, int64_t M) {
  if (Given.size() < Spec.Roles.size())
    return all_of(choices(Spec, Given, M), [&](int64_t X) {
      SmallVector<int64_t> More = Given;
      More.push_back(X);
      return isRight(Spec, P, More, M);
    });
  int64_t Result =
      P.run(SmallVector<BigInt>(Given.begin(), Given.end())).lowWord();
  int64_t Error = Result << Spec.RBits;
  for (const Term &T : Spec.Terms) {
    int64_t Product = T.Coefficient.abs().lowWord()
                      << (T.OverR ? 0 : Spec.RBits);
    for (unsigned Factor : T.Factors)
      Product *= Given[Factor];
    Error += T.Coefficient.isNegative() ? Product : -Product;
  }
  return Error % M == 0 &&
         Result < M * int64_t(Spec.multipleIn(Spec.Limit).lowWord());
}

bool isRight(const KernelSpec &Spec, const word::Program &P) {
  return all_of(seq<int64_t>(1, Spec.Modulus.lowWord()),
                [&](int64_t M) { return isRight(Spec, P, {}, M); });
}

TEST(RunTimeKernel, IsRightForEveryModulus) {
  for (const KernelSpec &Spec : specs()) {
    Recipe R = runTimeRecipe(Spec, WordBits);
    for (const word::Program &P : test::representations(R, WordBits)) {
      EXPECT_EQ(check::checkKernel(Spec, R, P).value_or(""), "") << Spec.str();
      EXPECT_TRUE(isRight(Spec, P)) << Spec.str();
    }
  }
}

/// Each mutant is the honest code for a claim that differs in one place.
TEST(RunTimeKernel, CheckerRejectsEveryWrongMutant) {
  unsigned Wrong = 0;
  for (const KernelSpec &Spec : specs())
    for (auto Mutate : std::initializer_list<void (*)(KernelSpec &)>{
             [](KernelSpec &S) { S.Limit = 2 * S.Limit + 1; },
             [](KernelSpec &S) { S.Terms.back().Coefficient *= -1; },
             [](KernelSpec &S) { S.Terms[0].Coefficient *= 2; },
             [](KernelSpec &S) { S.Roles[0] = Role::Residue; },
             [](KernelSpec &S) {
               Role &Is = S.Roles.end()[-2];
               if (Is == Role::Inverse)
                 Is = Role::NegatedInverse;
             }}) {
      KernelSpec Other = Spec;
      Mutate(Other);
      Recipe R = runTimeRecipe(Other, WordBits);
      R.ResultMax = Spec.Limit;
      word::Program P = fullRadix(R, WordBits, Scanning::Rows);
      if (isRight(Spec, P))
        continue;
      ++Wrong;
      EXPECT_TRUE(check::checkKernel(Spec, R, P)) << Other.str();
    }
  EXPECT_GT(Wrong, 40U);
}

} // namespace
