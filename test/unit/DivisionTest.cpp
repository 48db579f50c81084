// Runs the straight-line parts of long division on constants, which the emitter
// folds. At eight bits a word every rare correction is common.

#include "modfold/Lower/RunTime/Division.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/Module.h"
#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace modfold;
using namespace modfold::dynamic;

namespace {

class Folder {
public:
  explicit Folder(unsigned WordBits)
      : W(BigInt::powerOfTwo(WordBits)), M("", Context), T("test", WordBits),
        F(Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                           Function::ExternalLinkage, "", M)),
        Arrays(*F, T, Shared),
        B(Arrays,
          ReturnInst::Create(Context, BasicBlock::Create(Context, "", F))) {}

  void checkReciprocal(const BigInt &D) {
    BigInt V = *constantValue(reciprocal(B, B.number(D, 2)));
    BigInt Left = W * W * W - (W + V) * D;
    EXPECT_TRUE(Left > 0 && 2 * Left <= 3 * D) << D.str();
  }

  /// Divides the values around each of \p Quotients times \p D.
  void checkSteps(const BigInt &D, unsigned Words, ArrayRef<BigInt> Quotients) {
    Value *V = reciprocal(B, B.number(Words == 1 ? D * W : D, 2));
    for (const BigInt &Q : Quotients)
      for (const BigInt &R : {BigInt(0), std::min(W, D) - 1, D - 1}) {
        BigInt U = Q * D + R;
        if (Q == W && (Words == 1 || R >= W))
          continue;
        Division Step =
            divideStep(B, B.number(U, Words + 1), B.number(D, Words), V);
        EXPECT_TRUE(*constantValue(Step.Quotient) == std::min(Q, W - 1) &&
                    (Q == W || *constantValue(Step.Remainder) == R))
            << U.str() << " / " << D.str();
      }
  }

  const BigInt W;

private:
  LLVMContext Context;
  Module M;
  Target T;
  Function *F;
  Helpers Shared;
  Frame Arrays;
  Emitter B;
};

TEST(Division, ReciprocalOfEveryEightBitDivisor) {
  Folder Tiny(8);
  for (int D = 1 << 15; D < 1 << 16; ++D)
    Tiny.checkReciprocal(D);
}

TEST(Division, StepsAtEightBits) {
  Folder Tiny(8);
  SmallVector<BigInt> Quotients = {0, 1, 127, 128, 200, 253, 254, 255, 256};
  for (int D = 1 << 7; D < 1 << 8; ++D)
    Tiny.checkSteps(D, 1, Quotients);
  for (int D = 1 << 15; D < 1 << 16; D += 37)
    Tiny.checkSteps(D, 2, Quotients);
}

TEST(Division, EdgesAtFullWords) {
  std::mt19937_64 Random(1);
  for (unsigned Bits : {32, 64}) {
    Folder Full(Bits);
    const BigInt &W = Full.W;
    auto Word = [&] {
      BigInt X = BigInt::fromUnsigned(APInt(64, Random() >> Random() % 64));
      return (Random() % 2 ? X : -1 - X).low(Bits);
    };
    for (unsigned I = 0; I < 500; ++I) {
      BigInt Top = Word().low(Bits - 1) + W / 2, D = Top * W + Word();
      Full.checkReciprocal(D);
      Full.checkSteps(Top, 1, {Word(), W - 1});
      Full.checkSteps(D, 2, {Word(), W - 1, W});
    }
  }
}

} // namespace
