// Lanes have no flags, so a carry is a comparison. They need no barriers
// either, because no processor can branch on a vector of conditions.

#include "modfold/Target/VectorUnit.h"
#include "modfold/IR/Options.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/LaneField.h"
#include "modfold/Kernel/ReducedRadix.h"
#include "modfold/Target/Barriers.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {
namespace {

/// A minimum makes a conditional subtraction cheap.
constexpr word::Prices pricesWith(unsigned LowHalf, unsigned HighHalf,
                                  unsigned Select = 0) {
  return {HighHalf,        /*Addend=*/1,      /*Carry=*/1, /*CarryAsNumber=*/0,
          Select,          /*LimbProduct=*/2, /*Mask=*/2,  LowHalf,
          /*Carryless=*/24};
}

class InLanes : public Target {
public:
  using Target::Target;

  Value *opaque(IRBuilderBase &, Value *Word) const override { return Word; }

  ValuePair add(IRBuilderBase &B, Value *X, Value *Y,
                Value *Carry) const override {
    Value *Sum = B.CreateAdd(X, Y);
    if (match(Carry, m_Zero()))
      return {Sum, B.CreateZExt(B.CreateICmpULT(Sum, X), X->getType())};
    Sum = B.CreateAdd(Sum, Carry);
    return {Sum, majority(B, X, Y, B.CreateNot(Sum))};
  }

  ValuePair subtract(IRBuilderBase &B, Value *X, Value *Y,
                     Value *Borrow) const override {
    Value *Difference = B.CreateSub(X, Y);
    if (match(Borrow, m_Zero()))
      return {Difference, B.CreateZExt(B.CreateICmpULT(X, Y), X->getType())};
    Difference = B.CreateSub(Difference, Borrow);
    return {Difference, majority(B, B.CreateNot(X), Y, Difference)};
  }

  /// Before AVX-512, long lanes have only a signed comparison, and no minimum.
  /// Before SSE4.1, the same goes for those of 32 bits.
  ValuePair subtractShort(IRBuilderBase &B, Value *X, Value *Y,
                          Value *NoBorrow) const override {
    const Function &F = *B.GetInsertBlock()->getParent();
    if (wordBits() == 64 ? hasFeature(F, "avx512f")
                         : wordBits() < 32 || !hasFeature(F, "sse2") ||
                               hasFeature(F, "sse4.1"))
      return subtract(B, X, Y, NoBorrow);
    Value *Difference = B.CreateSub(X, Y);
    return {Difference, B.CreateZExt(B.CreateIsNeg(Difference), X->getType())};
  }

  ValuePair multiply(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                     Value *D) const override {
    auto [Low, High] =
        wordBits() == 64 ? multiplyHalves(B, X, Y) : multiplyWhole(B, X, Y);
    for (Value *Addend : {C, D})
      if (!match(Addend, m_Zero())) {
        auto [Sum, Carry] =
            add(B, Low, Addend, Constant::getNullValue(X->getType()));
        Low = Sum;
        High = B.CreateAdd(High, Carry);
      }
    return {Low, High};
  }

  /// Clearing and negating are quicker than a product of long lanes.
  Value *multiplyLow(IRBuilderBase &B, Value *X, Value *Y,
                     bool AreShort) const override {
    auto *Hidden = dyn_cast<CallInst>(Y);
    auto *Known = dyn_cast<ConstantDataVector>(
        Hidden && Hidden->isInlineAsm() ? Hidden->getArgOperand(0) : Y);
    auto Count = [&](int64_t Factor) -> unsigned {
      return count_if(seq(lanesIn(Y)), [&](unsigned Lane) {
        return int64_t(Known->getElementAsInteger(Lane)) == Factor;
      });
    };
    if (!Known || Known->isSplat() ||
        Count(-1) + Count(0) + Count(1) < lanesIn(Y))
      return AreShort && limbBits() == lanes::HalfWordBits && wordBits() == 64
                 ? multiplyShort(B, X, Y)
                 : B.CreateMul(X, Y);
    Value *Zero = Constant::getNullValue(X->getType());
    // These two become masks on the sum that follows.
    if (Hidden && Count(-1) && Count(0)) {
      Value *Plus = B.CreateSelect(B.CreateICmpSGT(Y, Zero), X, Zero);
      return B.CreateSub(Plus, B.CreateSelect(B.CreateIsNeg(Y), X, Zero));
    }
    if (Count(0))
      X = B.CreateSelect(B.CreateICmpEQ(Y, Zero), Zero, X);
    if (!Count(-1))
      return X;
    return Hidden ? B.CreateSelect(B.CreateIsNeg(Y), B.CreateNeg(X), X)
                  : negateIf(B, B.CreateAShr(Y, 63), X);
  }

  WordValues select(IRBuilderBase &B, Value *Bit, ArrayRef<Value *> IfSet,
                    ArrayRef<Value *> IfClear) const override {
    Value *Condition = nullptr;
    if (!match(Bit, m_ZExt(m_Value(Condition))) ||
        !Condition->getType()->isIntOrIntVectorTy(1))
      Condition = B.CreateIsNotNull(Bit);
    WordValues Chosen;
    for (auto [Set, Clear] : zip_equal(IfSet, IfClear))
      Chosen.push_back(
          isBorrowOf(Condition, Set, Clear)
              ? B.CreateBinaryIntrinsic(Intrinsic::umin, Set, Clear)
              : B.CreateSelect(Condition, Set, Clear));
    return Chosen;
  }

private:
  /// Of the top bits. That is quicker than two comparisons.
  Value *majority(IRBuilderBase &B, Value *X, Value *Y, Value *Z) const {
    Value *Either = B.CreateAnd(B.CreateOr(X, Y), Z);
    return B.CreateLShr(B.CreateOr(B.CreateAnd(X, Y), Either), wordBits() - 1);
  }

  virtual ValuePair multiplyWhole(IRBuilderBase &B, Value *X, Value *Y) const {
    Type *Double = X->getType()->getWithNewBitWidth(2 * wordBits());
    Value *WideX = B.CreateZExt(X, Double);
    Value *High =
        B.CreateLShr(B.CreateMul(WideX, B.CreateZExt(Y, Double)), wordBits());
    Value *Low = B.CreateMul(X, Y);
    return {Low, B.CreateTrunc(High, X->getType())};
  }

  static Value *multiplyShort(IRBuilderBase &B, Value *X, Value *Y) {
    X = B.CreateAnd(X, UINT32_MAX);
    return B.CreateMul(X, B.CreateAnd(Y, UINT32_MAX));
  }

  /// A difference that borrows is greater than \p X, and no other is.
  static bool isBorrowOf(Value *Condition, Value *X, Value *Difference) {
    auto *Less = dyn_cast<ICmpInst>(Condition);
    return Less && Less->getPredicate() == ICmpInst::ICMP_ULT &&
           Less->getOperand(0) == X &&
           match(Difference,
                 m_Sub(m_Specific(X), m_Specific(Less->getOperand(1))));
  }
};

/// x86 multiplies 32-bit lanes in full only where they are the low halves of
/// long ones. A product is thus two vectors of long lanes, for the even and the
/// odd ones, and stays so for as long as only its low word is added to or
/// multiplied.
class EvenAndOdd : public InLanes {
public:
  explicit EvenAndOdd(const word::Prices &Each)
      : InLanes("vectors", {32, Scanning::Rows, Each}) {}

  ValuePair add(IRBuilderBase &B, Value *X, Value *Y,
                Value *Carry) const override {
    auto Left = sourceOf(X, Low), Right = sourceOf(Y, Low);
    if (Left && Right && match(Carry, m_Zero())) {
      Value *Sum = halves(B,
                          {B.CreateAdd((*Left)[0], (*Right)[0]),
                           B.CreateAdd((*Left)[1], (*Right)[1])},
                          Low);
      return {Sum, B.CreateZExt(B.CreateICmpULT(Sum, X), X->getType())};
    }
    ValuePair Plain = InLanes::add(B, X, Y, Carry);
    if (std::optional<Pair> Sum = carriedBetween(X, Y, Carry))
      Plain.first = halves(B, *Sum, High);
    return Plain;
  }

  Value *multiplyLow(IRBuilderBase &B, Value *X, Value *Y,
                     bool AreShort) const override {
    return sourceOf(X, Low) || sourceOf(Y, Low)
               ? halves(B, product(B, X, Y), Low)
               : InLanes::multiplyLow(B, X, Y, AreShort);
  }

private:
  using Pair = std::array<Value *, 2>;
  enum Half { Low, High };

  ValuePair multiplyWhole(IRBuilderBase &B, Value *X, Value *Y) const override {
    Pair Whole = product(B, X, Y);
    return {halves(B, Whole, Low), halves(B, Whole, High)};
  }

  static SmallVector<int> maskFor(unsigned Lanes, Half Which) {
    return SmallVector<int>(map_range(seq(Lanes), [&](unsigned Lane) -> int {
      return Lane % 2 * Lanes + (Lane & ~1U) + Which;
    }));
  }
  static Value *halves(IRBuilderBase &B, Pair Long, Half Which) {
    auto *Ty = FixedVectorType::get(B.getInt32Ty(), 2 * lanesIn(Long[0]));
    Value *Even = B.CreateBitCast(Long[0], Ty);
    return B.CreateShuffleVector(Even, B.CreateBitCast(Long[1], Ty),
                                 maskFor(Ty->getNumElements(), Which));
  }
  /// The long lanes whose halves \p X is.
  static std::optional<Pair> sourceOf(Value *X, Half Which) {
    Value *Even, *Odd;
    ArrayRef<int> Mask;
    if (match(X, m_Shuffle(m_BitCast(m_Value(Even)), m_BitCast(m_Value(Odd)),
                           m_Mask(Mask))) &&
        equal(Mask, maskFor(lanesIn(X), Which)) &&
        Even->getType() == Odd->getType() &&
        Even->getType()->isIntOrIntVectorTy(64) &&
        2 * lanesIn(Even) == Mask.size())
      return Pair{Even, Odd};
    return std::nullopt;
  }
  /// The sum of two long numbers, if \p X and \p Y are their high halves and
  /// \p Carry comes from their low ones.
  static std::optional<Pair> carriedBetween(Value *X, Value *Y, Value *Carry) {
    Value *Lows, *Addend;
    if (!match(Carry, m_ZExt(m_SpecificICmp(ICmpInst::ICMP_ULT, m_Value(Lows),
                                            m_Value(Addend)))))
      return std::nullopt;
    auto Left = sourceOf(X, High), Right = sourceOf(Y, High),
         Sum = sourceOf(Lows, Low), Compared = sourceOf(Addend, Low);
    if (!Left || !Right || !Sum || (Compared != Left && Compared != Right))
      return std::nullopt;
    for (auto [S, L, R] : zip_equal(*Sum, *Left, *Right))
      if (!match(S, m_c_Add(m_Specific(L), m_Specific(R))))
        return std::nullopt;
    return Sum;
  }
  static Pair spread(IRBuilderBase &B, Value *X) {
    std::optional<Pair> Long = sourceOf(X, Low);
    if (!Long) {
      Value *Both = B.CreateBitCast(
          X, FixedVectorType::get(B.getInt64Ty(), lanesIn(X) / 2));
      Long = {Both, isSplatValue(X) ? Both : B.CreateLShr(Both, 32)};
    }
    return {B.CreateAnd((*Long)[0], UINT32_MAX),
            B.CreateAnd((*Long)[1], UINT32_MAX)};
  }
  static Pair product(IRBuilderBase &B, Value *X, Value *Y) {
    Pair Left = spread(B, X), Right = spread(B, Y);
    return {B.CreateMul(Left[0], Right[0]), B.CreateMul(Left[1], Right[1])};
  }
};

class IFMA : public InLanes {
public:
  IFMA() : InLanes("AVX-512 IFMA", {64, lanes::FusedBits, pricesWith(1, 0)}) {}

  word::Program represent(const Recipe &R) const override {
    return reducedRadix(R, 64, limbBits(), /*DoublesLimbs=*/false);
  }

  /// The multiplier ignores the bits above a limb, which only a high half
  /// misses.
  bool canRun(const word::Program &P) const override {
    BitVector Live = P.liveWords();
    return none_of(P.Operations, [&](const word::Operation &O) {
      return O.Op == word::Opcode::MultiplyLimbs && Live[O.High] &&
             P.max(O.In[0]) >> limbBits() &&
             !(P.isConstant(O.In[1]) && P.max(O.In[1]) == 1);
    });
  }

  ValuePair multiplyLimbs(IRBuilderBase &B, Value *X, Value *Y, Value *C,
                          Value *D) const override {
    if (!match(Y, m_One()))
      return {addHalfProduct(B, /*IsHigh=*/false, C, X, Y),
              addHalfProduct(B, /*IsHigh=*/true, D, X, Y)};
    Value *Low = B.CreateAnd(X, maskTrailingOnes<uint64_t>(limbBits()));
    Low = B.CreateAdd(Low, C);
    return {Low, B.CreateAdd(B.CreateLShr(X, limbBits()), D)};
  }

private:
  static Value *addHalfProduct(IRBuilderBase &B, bool IsHigh, Value *Total,
                               Value *X, Value *Y) {
    constexpr Intrinsic::ID Halves[2][2] = {
        {Intrinsic::x86_avx512_vpmadd52l_uq_256,
         Intrinsic::x86_avx512_vpmadd52h_uq_256},
        {Intrinsic::x86_avx512_vpmadd52l_uq_512,
         Intrinsic::x86_avx512_vpmadd52h_uq_512}};
    assert((lanesIn(X) == 4 || lanesIn(X) == 8) && "it fills a register");
    return B.CreateIntrinsic(X->getType(), Halves[lanesIn(X) == 8][IsHigh],
                             {Total, X, Y});
  }
};

} // namespace

ValuePair multiplyHalves(IRBuilderBase &B, Value *X, Value *Y) {
  unsigned Half = X->getType()->getScalarSizeInBits() / 2;
  auto Low = [&](Value *V) {
    return B.CreateAnd(V, maskTrailingOnes<uint64_t>(Half));
  };
  auto High = [&](Value *V) { return B.CreateLShr(V, Half); };
  Value *X0 = Low(X), *X1 = High(X), *Y0 = Low(Y), *Y1 = High(Y);
  Value *Bottom = B.CreateMul(X0, Y0), *Top = B.CreateMul(X1, Y1);
  Value *First = B.CreateMul(X1, Y0), *Second = B.CreateMul(X0, Y1);
  First = B.CreateAdd(First, High(Bottom));
  Second = B.CreateAdd(Second, Low(First));
  Top = B.CreateAdd(Top, High(First));
  Top = B.CreateAdd(Top, High(Second));
  Bottom = Low(Bottom);
  return {B.CreateOr(Bottom, B.CreateShl(Second, Half)), Top};
}

static const Target &fusedTarget() {
  static const IFMA Fused;
  return Fused;
}

static unsigned registerBits(const Function &F) {
  Triple Machine(F.getParent()->getTargetTriple());
  if (Machine.getArch() == Triple::aarch64)
    return 128;
  if (Machine.getArch() != Triple::x86_64 || !hasFeature(F, "sse2"))
    return 0;
  bool HasAVX512 =
      hasFeature(F, "avx512bw") && !is_contained(featuresOf(F), "-evex512");
  return std::min<uint64_t>(
      HasAVX512               ? 512
      : hasFeature(F, "avx2") ? 256
                              : 128,
      bit_floor(F.getFnAttributeAsParsedInteger("prefer-vector-width", 512)));
}

std::optional<VectorUnit> VectorUnit::of(const Function &F) {
  unsigned Bits = registerBits(F);
  // A widened loop computes its addresses in 64 bits.
  if (Bits < 128 || F.getDataLayout().getIndexSizeInBits(0) != 64 ||
      F.hasOptSize() || F.hasOptNone() || !mayUseVectors(F) ||
      options().Radix == RadixMode::Reduced)
    return std::nullopt;
  return VectorUnit{Bits, mayUseIFMA(F) && fusedLanes(F) == 4,
                    hasFeature(F, "sse2"), hasFeature(F, "sse4.1")};
}

SmallVector<const Target *, 2>
VectorUnit::targetsFor(unsigned NumberBits) const {
  static const InLanes Short("vectors", {16, Scanning::Rows, pricesWith(0, 1)}),
      Long("vectors", {32, Scanning::Rows, pricesWith(1, 4)}),
      Double("vectors", {64, Scanning::Rows, pricesWith(4, 14)});
  static const InLanes Bytes("vectors", {8, Scanning::Rows, pricesWith(0, 0)});
  if (!NumberBits)
    return {&Bytes};
  static const EvenAndOdd Alternate(pricesWith(1, 4)),
      Bare(pricesWith(4, 6, 2));
  if (NumberBits <= 32)
    return {NumberBits <= 16 ? &Short
            : !IsX86         ? &Long
            : HasMinimum     ? &Alternate
                             : &Bare};
  if (HasIFMA)
    return {&Double, &fusedTarget()};
  return {&Double};
}

const Target &looseTarget(const Function &F) {
  static const InLanes Vectors("vectors",
                               {64, lanes::HalfWordBits, pricesWith(0, 0)});
  return mayUseIFMA(F) ? fusedTarget() : Vectors;
}

unsigned fusedLanes(const Function &F) {
  return hasFeature(F, "avx512vl") ? 4 : 8;
}

/// Intel's cores lose one vector port of three, and Zen 4 takes two halves.
static unsigned wideVectorPrice(const Function &F) {
  StringRef Processor = F.getFnAttribute("tune-cpu").getValueAsString();
  if (Processor.empty())
    Processor = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Generation = 0;
  if (!Processor.consume_front("znver") ||
      Processor.getAsInteger(10, Generation))
    return 135;
  return Generation >= 5 ? 100 : 200;
}

SmallVector<std::pair<unsigned, unsigned>, 2> packSizes(const Function &F) {
  // AVX2 spills much of a long number, and NEON takes two halves.
  constexpr unsigned Spilling = 110, InHalves = 200;
  std::pair Eight{8U, wideVectorPrice(F)};
  if (mayUseIFMA(F) && fusedLanes(F) == 8)
    return {Eight};
  std::optional<VectorUnit> Unit = VectorUnit::of(F);
  if (mayUseIFMA(F) || (Unit && Unit->Bits > 256))
    return {{4, 100}, Eight};
  if (Unit && (Unit->Bits == 256 || !Unit->IsX86))
    return {{4, Unit->Bits == 256 ? Spilling : InHalves}};
  return {};
}

void admitVectors(Function &F, unsigned Lanes) {
  if (!hasFeature(F, "avx"))
    return;
  AttributeFuncs::updateMinLegalVectorWidthAttr(F, 64 * Lanes);
  Align Needed = std::max(F.getFnStackAlign().valueOrOne(), Align(8 * Lanes));
  F.addFnAttr(Attribute::getWithStackAlignment(F.getContext(), Needed));
}

/// Whether a vector of words fills a register of AVX-512.
static bool hasMasks(const Function &F, unsigned Lanes) {
  return Lanes == 8 ? mayUseIFMA(F) || registerBits(F) > 256
                    : Lanes == 4 && hasFeature(F, "avx512vl");
}

Value *hideLanes(IRBuilderBase &B, Value *Constants) {
  return hasMasks(*B.GetInsertBlock()->getParent(), lanesIn(Constants))
             ? barrier(B, Constants, 'v')
             : Constants;
}

WordValues permute(IRBuilderBase &B, ArrayRef<Value *> First,
                   ArrayRef<Value *> Second, const Picks &Wanted) {
  const Function &F = *B.GetInsertBlock()->getParent();
  Type *Ty = First[0]->getType();
  unsigned Lanes = lanesIn(First[0]);
  bool IsAlone = First == Second;
  bool HasTables = Wanted.Lanes.size() == Lanes && hasMasks(F, Lanes);
  bool ByHalves = !HasTables && Wanted.Condition && IsAlone && Lanes == 4 &&
                  hasFeature(F, "avx2");
  Value *Mask =
      Wanted.Condition
          ? B.CreateVectorSplat(
                Lanes, Target::of(F).mask(B, B.CreateFreeze(Wanted.Condition)))
          : nullptr;
  auto Choose = [&](function_ref<Value *(ArrayRef<int>)> Make) {
    Value *X = Make(Wanted.Lanes);
    return Mask ? B.CreateXor(
                      X, B.CreateAnd(B.CreateXor(X, Make(Wanted.Others)), Mask))
                : X;
  };
  WordValues Picked;
  if (!HasTables && !ByHalves) {
    for (auto [X, Y] : zip_equal(First, Second))
      Picked.push_back(Choose([&, X = X, Y = Y](ArrayRef<int> From) {
        return B.CreateShuffleVector(X, Y, From);
      }));
    return Picked;
  }

  // A choice then changes only the indices.
  Value *Indices = Choose([&](ArrayRef<int> From) {
    SmallVector<uint64_t, 8> Each;
    for (uint64_t Lane : From)
      Each.push_back(ByHalves ? 2 * Lane | (2 * Lane + 1) << 32 : Lane);
    return hideLanes(B, ConstantDataVector::get(B.getContext(), Each));
  });
  constexpr Intrinsic::ID Tables[2][2] = {
      {Intrinsic::x86_avx512_vpermi2var_q_256,
       Intrinsic::x86_avx512_permvar_di_256},
      {Intrinsic::x86_avx512_vpermi2var_q_512,
       Intrinsic::x86_avx512_permvar_di_512}};
  Type *Seen = ByHalves ? FixedVectorType::get(B.getInt32Ty(), 8) : Ty;
  Indices = B.CreateBitCast(Indices, Seen);
  for (auto [X, Y] : zip_equal(First, Second)) {
    Value *Operands[] = {B.CreateBitCast(X, Seen), Indices, Y};
    Picked.push_back(B.CreateBitCast(
        B.CreateIntrinsic(Seen,
                          ByHalves ? Intrinsic::ID(Intrinsic::x86_avx2_permd)
                                   : Tables[Lanes == 8][IsAlone],
                          ArrayRef(Operands).drop_back(IsAlone)),
        Ty));
  }
  return Picked;
}

} // namespace modfold
