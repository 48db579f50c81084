// Lane kernels, run by the interpreter, so these tests need no AVX-512.

#include "modfold/Check/Check.h"
#include "modfold/Kernel/LaneField.h"
#include "llvm/ADT/Sequence.h"
#include <gtest/gtest.h>
#include <random>

using namespace llvm;
using namespace modfold;
using namespace modfold::lanes;
using namespace modfold::word;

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

/// Runs the program as the vector instructions do: a multiplier reads only 52
/// bits, or 32 of words that are said to be so short, and everything wraps.
void runInLane(const Program &P, std::vector<uint64_t> &Words) {
  const uint64_t Limb = maskTrailingOnes<uint64_t>(FusedBits);
  for (const Operation &O : P.Operations) {
    uint64_t A = Words[O.In[0]], B = Words[O.In[1]];
    if (O.Op == Opcode::Multiply &&
        !((P.max(O.In[0]) | P.max(O.In[1])) >> 32)) {
      A = uint32_t(A);
      B = uint32_t(B);
    }
    __uint128_t Product = __uint128_t(A & Limb) * (B & Limb);
    if (O.Op == Opcode::MultiplyLimbs) {
      Words[O.Low] = Words[O.In[2]] + (Product & Limb);
      Words[O.High] = Words[O.In[3]] + (Product >> FusedBits);
    } else {
      Words[O.Low] = O.Op == Opcode::Add        ? A + B
                     : O.Op == Opcode::Multiply ? A * B
                     : O.Op == Opcode::Extract
                         ? A >> O.Shift
                         : A & maskTrailingOnes<uint64_t>(O.Shift);
    }
  }
}

/// Whether the kernel keeps its claim on one input. The first is all maxima.
bool keepsClaim(const LaneKernel &Kernel, unsigned Seed) {
  const auto &[Claim, P] = Kernel;
  std::mt19937_64 Random(Seed);
  std::vector<uint64_t> Words(P.Words.size());
  for (auto [Word, Info] : zip(Words, P.Words))
    Word = Info.IsConstant ? Info.Max : 0;
  SmallVector<BigInt> Operands;
  for (auto [Held, Limbs] : zip(Claim.Operands, P.Operands)) {
    BigInt &Operand = Operands.emplace_back();
    for (auto [I, Range] : enumerate(Held.Limbs)) {
      BigInt Limb = Seed ? edgeLimb(Range, Random) : Range.Max;
      Words[Limbs[I]] = Limb.lowWord();
      Operand += Limb << Held.Radix * I;
    }
  }
  runInLane(P, Words);

  // Both sides are multiplied by R.
  BigInt Difference;
  for (auto [I, W] : enumerate(P.Result)) {
    BigInt Limb = BigInt::fromUnsigned(APInt(64, Words[W]));
    if (!Kernel.result().Limbs[I].contains(Interval::point(Limb)))
      return false;
    Difference += Limb << (Kernel.result().Radix * I + Claim.RBits);
  }
  for (const Term &T : Claim.Terms) {
    BigInt Product = T.Coefficient << (T.OverR ? 0 : Claim.RBits);
    for (unsigned Factor : T.Factors)
      Product *= Operands[Factor];
    Difference -= Product;
  }
  return (Claim.Modulus.isZero() ? Difference : Difference % Claim.Modulus)
      .isZero();
}

check::Flaw findFlaw(const LaneKernel &Kernel) {
  return check::checkLanes(Kernel.Claim, Kernel.Code);
}

bool keepsClaim(const LaneKernel &Kernel) {
  return all_of(seq(24U),
                [&](unsigned Seed) { return keepsClaim(Kernel, Seed); });
}

std::vector<LaneKernel> kernelsOf(const LaneLayout &Layout) {
  LaneKernel Product =
      buildProduct(Layout, /*IsSquare=*/false, /*OverR=*/true).value();
  LimbFormat Loose = Product.result(), Tight = tightFormat(Layout);
  Summand Light[] = {{Loose, {1, 1}}, {Tight, {-1, 1}}};
  Summand Heavy[] = {{Tight, {-127, 127}}, {Loose, {-2, 0}}, {Tight, {0, 99}}};
  unsigned Bits = Layout.Modulus.bits();
  std::vector<LaneKernel> Kernels{Product};
  for (const MaybeKernel &Kernel :
       {buildProduct(Layout, /*IsSquare=*/true, /*OverR=*/true),
        buildMultiple(Layout, Layout.Modulus / 3), buildEntry(Layout, 1),
        buildEntry(Layout, Bits + 1), buildEntry(Layout, 2 * Bits),
        buildProduct(Layout, /*IsSquare=*/false, /*OverR=*/false),
        buildCarries(Layout, Loose), buildSum(Layout, Light),
        buildSum(Layout, Heavy), buildExit(Layout, Tight),
        buildExit(Layout, Loose)})
    Kernels.push_back(Kernel.value());
  if (MaybeKernel Shared = buildProducts(Layout, {{1, {0, 1}}, {1, {2, 2}}}))
    Kernels.push_back(*Shared);
  return Kernels;
}

const LaneLayout Crandall{two(255) - 19, 0, 5, 51, 51};
const LaneLayout HalfWords{two(130) - 5, 0, 5, 26, 26, HalfWordBits};
const LaneLayout Montgomery{two(95) / 3 * 2 + 1, 128, 3, 48, 40};

TEST(LaneKernel, ComputesWhatItClaims) {
  for (const auto &[Modulus, RBits] : fields()) {
    SCOPED_TRACE(Modulus.str());
    for (unsigned Multiplier : {FusedBits, HalfWordBits}) {
      const LaneLayout *Layout = chooseLayout(Modulus, RBits, Multiplier);
      // Half a word has no room for the constants of Montgomery's division.
      if (!Layout && RBits && Multiplier == HalfWordBits)
        continue;
      ASSERT_TRUE(Layout);
      for (const LaneKernel &Kernel : kernelsOf(*Layout)) {
        EXPECT_EQ(findFlaw(Kernel), std::nullopt);
        EXPECT_TRUE(keepsClaim(Kernel));
      }
    }
  }
}

TEST(LaneKernel, CrandallModulusNeedsNoSpareLimb) {
  EXPECT_EQ(chooseLayout(two(255) - 19, 0, HalfWordBits)->Limbs, 9U);
  const LaneLayout &Layout = *chooseLayout(two(255) - 19, 0, FusedBits);
  EXPECT_EQ(Layout.Limbs, 5U);
  EXPECT_EQ(count_if(buildProduct(Layout, /*IsSquare=*/false, /*OverR=*/true)
                         ->Code.Operations,
                     [](const Operation &O) {
                       return O.Op == Opcode::MultiplyLimbs;
                     }),
            25);
}

TEST(LaneKernel, DenseModulusNeedsRoom) {
  EXPECT_FALSE(buildProduct({two(256) / 3 + 2, 0, 5, 51, 51}, false, false));
}

/// Each changes one thing in one instruction.
std::vector<LaneKernel> mutantsOf(const LaneKernel &Kernel) {
  std::vector<LaneKernel> Mutants;
  for (auto [W, Info] : enumerate(Kernel.Code.Words))
    if (W != Zero && Info.IsConstant)
      Mutants.emplace_back(Kernel).Code.Words[W].Max ^= 1;
  for (auto [Index, O] : enumerate(Kernel.Code.Operations)) {
    auto Mutate = [&, Index = Index]() -> Operation & {
      return Mutants.emplace_back(Kernel).Code.Operations[Index];
    };
    if (O.Op == Opcode::LowBits || O.Op == Opcode::Extract) {
      --Mutate().Shift;
    } else if (O.Op == Opcode::MultiplyLimbs) {
      Operation &Swapped = Mutate();
      std::swap(Swapped.Low, Swapped.High);
    } else {
      Mutate().In[1] = O.In[0];
    }
    Mutate().In[0] = O.In[0] - 1;
  }
  return Mutants;
}

TEST(LaneCheck, AcceptsNoMutantThatComputesWrongly) {
  unsigned Total = 0, Refused = 0;
  for (const LaneLayout &Layout : {Crandall, HalfWords, Montgomery})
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
  LaneKernel Kernel =
      buildProduct(Crandall, /*IsSquare=*/false, /*OverR=*/true).value();
  Kernel.Claim.Operands[1].Limbs[2].Max = two(FusedBits);
  EXPECT_TRUE(findFlaw(Kernel));
  EXPECT_FALSE(keepsClaim(Kernel));
}

TEST(LaneCheck, RefusesAFactorThatIsLongerThanItSays) {
  LaneKernel Kernel =
      buildProduct(HalfWords, /*IsSquare=*/false, /*OverR=*/false).value();
  Kernel.Claim.Operands[1].Limbs[2].Max = two(HalfWordBits);
  EXPECT_TRUE(findFlaw(Kernel));
  EXPECT_FALSE(keepsClaim(Kernel));
}

TEST(LaneCheck, RefusesALimbThatMayWrap) {
  LaneKernel Sound =
      buildSum(Crandall, Summand{tightFormat(Crandall), {-3, 3}}).value();
  for (const Interval &Coefficient : {Interval{-8, 3}, Interval{-3, 1 << 13}}) {
    LaneKernel Kernel = Sound;
    Kernel.Claim.Operands[0].Limbs[0] = Coefficient;
    EXPECT_TRUE(findFlaw(Kernel));
    EXPECT_FALSE(keepsClaim(Kernel));
  }
}

TEST(LaneCheck, RefusesAFalseClaim) {
  LaneKernel Sound =
      buildProduct(Montgomery, /*IsSquare=*/false, /*OverR=*/true).value();
  std::vector<LaneKernel> Claims(4, Sound);
  Claims[0].Claim.Result.Limbs[0].Max -= 1;
  Claims[1].Claim.Modulus += 2;
  Claims[2].Claim.RBits += 1;
  Claims[3].Claim.Terms[0].Factors = {0, 0};
  for (const LaneKernel &Kernel : Claims)
    EXPECT_TRUE(findFlaw(Kernel));
}

} // namespace
