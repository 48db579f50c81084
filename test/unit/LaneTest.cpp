// Lane kernels, run by the interpreter, so these tests need no AVX-512.

#include "modfold/Ring/Vector/Plan.h"
#include "llvm/ADT/Sequence.h"
#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace modfold;
using namespace modfold::lanes;

namespace {

BigInt two(unsigned Exponent) { return BigInt::powerOfTwo(Exponent); }

struct Field {
  BigInt Modulus;
  unsigned RBits;
};

std::vector<Field> fields() {
  BigInt P256 = two(256) - two(224) + two(192) + two(96) - 1;
  BigInt Dense = two(381) / 7 * 5 * 2 + 1;
  return {{two(130) - 5, 0},
          {two(255) - 19, 0},
          {two(256) - two(32) - 977, 0},
          {two(448) - two(224) - 1, 0},
          {two(521) - 1, 0},
          {P256, 0},
          {P256, 256},
          {Dense, 384},
          {two(200) / 11 * 2, 0},
          {two(95) / 3 * 2 + 1, 128}};
}

/// Limbs at or near the ends of their intervals, where carries go wrong.
BigInt edgeLimb(const Interval &Range, std::mt19937_64 &Random) {
  BigInt Span = Range.Max - Range.Min + 1;
  switch (Random() % 5) {
  case 0:
    return Range.Min;
  case 1:
    return Range.Min + BigInt::ones(Random() % 64) % Span;
  case 2:
    return Range.Min + BigInt::fromUnsigned(APInt(64, Random())) % Span;
  default:
    return Range.Max;
  }
}

/// Whether the kernel keeps its claim on one input. The first is all maxima.
bool keepsClaim(const LaneKernel &Kernel, unsigned Seed) {
  std::mt19937_64 Random(Seed);
  SmallVector<uint64_t> Inputs;
  SmallVector<BigInt> Operands;
  for (const LaneFormat &Format : Kernel.Operands) {
    BigInt &Operand = Operands.emplace_back();
    for (auto [I, Range] : enumerate(Format.Limbs)) {
      BigInt Limb = Seed ? edgeLimb(Range, Random) : Range.Max;
      Inputs.push_back(Limb.lowWord());
      Operand += Limb << Format.Radix * I;
    }
  }

  // Both sides are multiplied by R.
  BigInt Difference;
  for (auto [I, Bits] : enumerate(Kernel.run(Inputs))) {
    BigInt Limb = BigInt::fromUnsigned(APInt(64, Bits));
    if (!Kernel.Result.Limbs[I].contains(Interval::point(Limb)))
      return false;
    Difference += Limb << (Kernel.Result.Radix * I + Kernel.RBits);
  }
  for (const Term &T : Kernel.Terms) {
    BigInt Product = T.Coefficient << (T.OverR ? 0 : Kernel.RBits);
    for (unsigned Factor : T.Factors)
      Product *= Operands[Factor];
    Difference -= Product;
  }
  return (Difference % Kernel.Modulus).isZero();
}

bool keepsClaim(const LaneKernel &Kernel) {
  return all_of(seq(24U),
                [&](unsigned Seed) { return keepsClaim(Kernel, Seed); });
}

std::vector<LaneKernel> kernelsOf(const LaneLayout &Layout) {
  LaneKernel Product = buildProduct(Layout, /*IsSquare=*/false).value();
  LaneFormat Loose = Product.Result, Tight = tightFormat(Layout);
  Summand Light[] = {{Loose, {1, 1}}, {Tight, {-1, 1}}};
  Summand Heavy[] = {{Tight, {-127, 127}}, {Loose, {-2, 0}}, {Tight, {0, 99}}};
  unsigned Bits = Layout.Modulus.bits();
  std::vector<LaneKernel> Kernels{Product};
  for (const MaybeKernel &Kernel :
       {buildProduct(Layout, /*IsSquare=*/true),
        buildMultiple(Layout, Layout.Modulus / 3), buildEntry(Layout, 1),
        buildEntry(Layout, Bits + 1), buildEntry(Layout, 2 * Bits),
        buildSum(Layout, {}), buildSum(Layout, Light), buildSum(Layout, Heavy),
        buildExit(Layout, Light), buildExit(Layout, Heavy)})
    Kernels.push_back(Kernel.value());
  return Kernels;
}

const LaneLayout Crandall{two(255) - 19, 0, 5, 51, 51};
const LaneLayout Montgomery{two(95) / 3 * 2 + 1, 128, 3, 48, 40};

TEST(LaneKernel, ComputesWhatItClaims) {
  for (const auto &[Modulus, RBits] : fields()) {
    SCOPED_TRACE(Modulus.str());
    for (const LaneKernel &Kernel :
         kernelsOf(chooseLayout(Modulus, RBits).value())) {
      EXPECT_EQ(findFlaw(Kernel), std::nullopt);
      EXPECT_TRUE(keepsClaim(Kernel));
    }
  }
}

TEST(LaneKernel, CrandallModulusNeedsNoSpareLimb) {
  LaneLayout Layout = chooseLayout(two(255) - 19, 0).value();
  EXPECT_EQ(Layout.Limbs, 5U);
  EXPECT_EQ(count_if(buildProduct(Layout, /*IsSquare=*/false)->Code,
                     [](const LaneInstruction &I) {
                       return I.Op == LaneOp::AddLowProduct ||
                              I.Op == LaneOp::AddHighProduct;
                     }),
            50);
}

TEST(LaneKernel, DenseModulusNeedsRoom) {
  EXPECT_FALSE(buildProduct({two(256) / 3 + 2, 0, 5, 51, 51}, false));
}

/// Each changes one thing in one instruction.
std::vector<LaneKernel> mutantsOf(const LaneKernel &Kernel) {
  std::vector<LaneKernel> Mutants;
  for (auto [Index, I] : enumerate(Kernel.Code)) {
    auto Mutate = [&, Index = Index]() -> LaneInstruction & {
      return Mutants.emplace_back(Kernel).Code[Index];
    };
    switch (I.Op) {
    case LaneOp::Input:
      continue;
    case LaneOp::Constant:
      Mutate().Immediate ^= 1;
      continue;
    case LaneOp::Low:
    case LaneOp::High:
      --Mutate().Immediate;
      break;
    case LaneOp::Add:
    case LaneOp::Multiply:
      Mutate().B = I.A;
      break;
    case LaneOp::AddLowProduct:
      Mutate().Op = LaneOp::AddHighProduct;
      break;
    case LaneOp::AddHighProduct:
      Mutate().Op = LaneOp::AddLowProduct;
      break;
    }
    Mutate().A = I.A ? I.A - 1 : 1;
  }
  return Mutants;
}

TEST(LaneCheck, AcceptsNoMutantThatComputesWrongly) {
  unsigned Total = 0, Refused = 0;
  for (const LaneLayout &Layout : {Crandall, Montgomery})
    for (const LaneKernel &Kernel : kernelsOf(Layout))
      for (const LaneKernel &Mutant : mutantsOf(Kernel)) {
        ++Total;
        if (findFlaw(Mutant))
          ++Refused;
        else
          EXPECT_TRUE(keepsClaim(Mutant));
      }
  EXPECT_GT(Refused, Total * 9 / 10);
}

TEST(LaneCheck, RefusesAWideMultiplierInput) {
  LaneKernel Kernel = buildProduct(Crandall, /*IsSquare=*/false).value();
  Kernel.Operands[1].Limbs[2].Max = two(MultiplierBits);
  EXPECT_EQ(findFlaw(Kernel), "value 7 may not fit 52 bits");
  EXPECT_FALSE(keepsClaim(Kernel));
}

TEST(LaneCheck, RefusesALimbThatMayWrap) {
  LaneKernel Sound =
      buildSum(Crandall, Summand{tightFormat(Crandall), {-3, 3}}).value();
  for (const Interval &Coefficient : {Interval{-8, 3}, Interval{-3, 1 << 13}}) {
    LaneKernel Kernel = Sound;
    Kernel.Operands[0].Limbs[0] = Coefficient;
    EXPECT_TRUE(StringRef(findFlaw(Kernel).value()).ends_with("fit 64 bits"));
    EXPECT_FALSE(keepsClaim(Kernel));
  }
}

TEST(LaneCheck, RefusesAFalseClaim) {
  LaneKernel Sound = buildProduct(Montgomery, /*IsSquare=*/false).value();
  std::vector<LaneKernel> Claims(4, Sound);
  Claims[0].Result.Limbs[0].Max -= 1;
  Claims[1].Modulus += 2;
  Claims[2].RBits += 1;
  Claims[3].Terms[0].Factors = {0, 0};
  for (const LaneKernel &Kernel : Claims)
    EXPECT_TRUE(findFlaw(Kernel));
}

TEST(LaneCheck, FollowsBoundsAroundALoop) {
  // x = phi(entry, tighten(x) ^ 2)
  auto Step = [](PackStep::Kind Op, const MaybeKernel &Kernel) {
    PackStep S{Op};
    S.Kernel = std::make_shared<LaneKernel>(Kernel.value());
    S.Format = Kernel->Result;
    return S;
  };
  auto LoopWith = [&](const LaneFormat &Carried) {
    Plan P{
        4,
        {Step(PackStep::Enter, buildEntry(Crandall, 256)),
         {PackStep::Carry},
         Step(PackStep::Combine, buildSum(Crandall, Summand{Carried, {1, 1}})),
         Step(PackStep::Multiply, buildProduct(Crandall, true))}};
    P.Steps[1].Operands = {0, 3};
    P.Steps[1].Format = Carried;
    P.Steps[2].Gathers = {{{1}, SmallVector<Pick, 8>(4, {1})}};
    P.Steps[3].Operands = {2};
    return P;
  };
  Plan P = LoopWith(buildProduct(Crandall, true)->Result);
  EXPECT_EQ(findFlaw(P), std::nullopt);
  EXPECT_EQ(findFlaw(LoopWith(tightFormat(Crandall))),
            "step 1: a pack may leave its format");

  Plan Uncarried = P, Doubled = P;
  Uncarried.Steps[3].Operands = {1};
  Doubled.Steps[2].Gathers[0].Picks[3].Coefficient = 2;
  EXPECT_EQ(findFlaw(Uncarried), "step 3: a pack may leave its format");
  EXPECT_EQ(findFlaw(Doubled), "step 2: a pack may leave its format");
}

} // namespace
