#include "modfold/Math/Binary.h"
#include "modfold/Check/Check.h"
#include "modfold/Kernel/BinaryField.h"
#include <gtest/gtest.h>

using namespace llvm;
using namespace modfold;
using namespace modfold::word;

namespace {

KernelSpec productModulo(const BigInt &F, unsigned RBits = 0) {
  BigInt Max = BigInt::ones(binary::degree(F));
  return {Strategy::Carryless,       F,  RBits, {Max, Max},
          {{1, {0, 1}, RBits != 0}}, Max};
}

TEST(BinaryField, MultipliesAsFIPS197Does) {
  KernelSpec Spec = productModulo(0x11b);
  EXPECT_EQ(Spec.evaluate({0x57, 0x83}), 0xc1);
  EXPECT_EQ(byteProgram(Spec)->run({0x57, 0x13}), 0xfe);
}

TEST(BinaryField, CheckerAcceptsRandomKernels) {
  std::mt19937_64 Source(1);
  for (unsigned Bits : {2, 8, 31, 64, 65, 233})
    for (unsigned Tail : {Bits / 2 + 1, Bits})
      for (unsigned RBits : {0U, 8U, Bits - 1})
        for (auto [WordBits, Price] : {std::pair(32U, 80U), {64U, 4U}}) {
          BigInt F = BigInt::powerOfTwo(Bits) +
                     2 * binary::random(Source, Tail - 1) + 1;
          KernelSpec Spec = productModulo(F, RBits);
          Spec.Terms.push_back(
              {binary::random(Source, Bits) + 1, {1, 1}, RBits != 0});
          EXPECT_EQ(
              check::checkBinary(Spec, binaryProgram(Spec, WordBits, Price))
                  .value_or(""),
              "")
              << Spec.str();
        }
}

bool isRightEverywhere(const KernelSpec &Spec, const Program &P) {
  for (int64_t A = 0; Spec.Limit >= A; ++A)
    for (int64_t B = 0; Spec.Limit >= B; ++B)
      if (P.run({A, B}) != Spec.evaluate({A, B}))
        return false;
  return true;
}

TEST(BinaryField, CheckerRejectsEveryWrongMutant) {
  unsigned Wrong = 0;
  for (const KernelSpec &Spec : {productModulo(0x43), productModulo(0x6d, 5)}) {
    const Program Right = binaryProgram(Spec, 4, 4);
    ASSERT_TRUE(isRightEverywhere(Spec, Right));
    for (unsigned Index = 0; Index < Right.Operations.size(); ++Index)
      for (auto Mutate : std::initializer_list<void (*)(Operation &)>{
               [](Operation &O) { O.In[0] = O.In[1]; },
               [](Operation &O) { O.In[1] = Zero; },
               [](Operation &O) { O.Shift = O.Shift ? O.Shift % 3 + 1 : 0; },
               [](Operation &O) { O.Op = Opcode::Add; },
               [](Operation &O) { O.Op = Opcode::MultiplyCarryless; }}) {
        Program Mutant = Right;
        Mutate(Mutant.Operations[Index]);
        if (isRightEverywhere(Spec, Mutant))
          continue;
        ++Wrong;
        EXPECT_TRUE(check::checkBinary(Spec, Mutant)) << Index;
      }
  }
  EXPECT_GT(Wrong, 100U);
}

} // namespace
