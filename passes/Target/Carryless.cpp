#include "modfold/Target/Carryless.h"
#include "modfold/IR/Options.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "modfold/Target/Barriers.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsRISCV.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

namespace {
enum class Multiplier { None, PCLMUL, PMULL, Zbc };
} // namespace

static Multiplier multiplierOf(const Function &F) {
  Triple Machine(F.getParent()->getTargetTriple());
  if (options().Lowering != LoweringMode::Auto)
    return Multiplier::None;
  if (Machine.isRISCV() && (hasFeature(F, "zbc") || hasFeature(F, "zbkc")))
    return Multiplier::Zbc;
  if (!hasVectorRegisters(F))
    return Multiplier::None;
  if (Machine.getArch() == Triple::x86_64 && hasFeature(F, "pclmul"))
    return Multiplier::PCLMUL;
  return Machine.getArch() == Triple::aarch64 && hasFeature(F, "aes")
             ? Multiplier::PMULL
             : Multiplier::None;
}

bool multipliesCarryless(const Function &F) {
  return multiplierOf(F) != Multiplier::None;
}

unsigned carrylessPrice(const Function &F) {
  return multipliesCarryless(F) ? 4 : 80;
}

unsigned carrylessLanes(const Function &F) {
  std::optional<VectorUnit> Unit = VectorUnit::of(F);
  return Unit && hasFeature(F, "vpclmulqdq") ? Unit->Bits / 128 : 1;
}

bool multipliesPairs(const Function &F) {
  return multiplierOf(F) == Multiplier::PCLMUL;
}

bool prefersPairs(const Function &F, const word::Program &P) {
  return multipliesPairs(F) &&
         any_of(P.Operations, [](const word::Operation &O) {
           return O.Op == word::Opcode::MultiplyCarryless;
         });
}

/// The first or the second word of each pair.
static Value *wordAt(IRBuilderBase &B, Value *Pairs, unsigned Place) {
  return lanesIn(Pairs) == 2
             ? B.CreateExtractElement(Pairs, Place)
             : B.CreateShuffleVector(
                   Pairs, createStrideMask(Place, 2, lanesIn(Pairs) / 2));
}

/// What wordAt made \p Word from, or null.
static std::pair<Value *, uint64_t> homeOf(Value *Word) {
  Value *Pairs = nullptr;
  uint64_t Place = 0;
  ArrayRef<int> Mask;
  if (!Word->getType()->isIntOrIntVectorTy(64))
    return {};
  if (match(Word, m_ExtractElt(m_Value(Pairs), m_ConstantInt(Place))) &&
      isa<FixedVectorType>(Pairs->getType()) && lanesIn(Pairs) == 2 &&
      Place < 2)
    return {Pairs, Place};
  if (match(Word, m_Shuffle(m_Value(Pairs), m_Value(), m_Mask(Mask))) &&
      lanesIn(Pairs) == 2 * Mask.size() && unsigned(Mask[0]) < 2 &&
      equal(Mask, createStrideMask(Mask[0], 2, Mask.size())))
    return {Pairs, Mask[0]};
  return {};
}

WordValues fromPairs(IRBuilderBase &B, Value *Pairs) {
  return {wordAt(B, Pairs, 0), wordAt(B, Pairs, 1)};
}

Value *pairUp(IRBuilderBase &B, Value *Low, Value *High) {
  if (auto [Pairs, Place] = homeOf(Low);
      Pairs && !Place && homeOf(High) == std::pair(Pairs, uint64_t(1)))
    return Pairs;
  if (Low->getType()->isVectorTy())
    return B.CreateShuffleVector(Low, High,
                                 createInterleaveMask(lanesIn(Low), 2));
  Value *Pair = PoisonValue::get(FixedVectorType::get(Low->getType(), 2));
  return B.CreateInsertElement(B.CreateInsertElement(Pair, Low, uint64_t(0)),
                               High, 1);
}

static std::pair<Value *, uint64_t> inVector(IRBuilderBase &B, Value *Word) {
  if (auto Home = homeOf(Word); Home.first)
    return Home;
  return {pairUp(B, Word, Constant::getNullValue(Word->getType())), 0};
}

WordValues inPairs(IRBuilderBase &B, WordValues Words) {
  Words.resize(alignTo(Words.size(), 2),
               Constant::getNullValue(Words[0]->getType()));
  for (unsigned First = 0; First < Words.size(); First += 2)
    copy(fromPairs(B, pairUp(B, Words[First], Words[First + 1])),
         &Words[First]);
  return Words;
}

/// Both words of a pair ask for the same sum.
static Value *addPairs(IRBuilderBase &B, Value *X, Value *Y) {
  const Function &F = *B.GetInsertBlock()->getParent();
  if (multiplierOf(F) != Multiplier::PCLMUL || hasFeature(F, "avx512vl") ||
      isa<Constant>(X) || lanesIn(X) > 4)
    return B.CreateXor(X, Y);
  for (User *Sum : X->users())
    if (auto *Hidden = dyn_cast_or_null<CallInst>(
            Sum->hasOneUse() ? Sum->user_back() : nullptr);
        Hidden && Hidden->isInlineAsm() &&
        Hidden->getParent() == B.GetInsertBlock() &&
        match(Sum, m_Xor(m_Specific(X), m_Specific(Y))))
      return Hidden;
  // LLVM would make a tree of a long sum, which 16 registers cannot hold.
  return barrier(B, B.CreateXor(X, Y), 'x');
}

Value *exclusiveOr(IRBuilderBase &B, Value *X, Value *Y) {
  auto [Left, Place] = homeOf(X);
  auto [Right, Other] = homeOf(Y);
  if (!Left || !Right)
    return B.CreateXor(X, Y);
  if (Place != Other) {
    SmallVector<int, 8> Swapped;
    for (int Lane : seq<int>(lanesIn(Right)))
      Swapped.push_back(Lane ^ 1);
    Right = B.CreateShuffleVector(Right, Swapped);
  }
  return wordAt(B, addPairs(B, Left, Right), Place);
}

/// Takes every few bits of each factor. The holes between them have room for
/// the carries of an ordinary product, which a mask then drops.
static ValuePair multiplyWithHoles(IRBuilderBase &B, const Target &T, Value *X,
                                   Value *Y, unsigned Shorter, bool HasHigh) {
  unsigned Spacing = 2, W = T.wordBits();
  while (divideCeil(Shorter, Spacing) >> Spacing)
    ++Spacing;
  auto Every = [&](Value *V, unsigned First) {
    APInt Mask(W, 0);
    for (unsigned Place = First % Spacing; Place < W; Place += Spacing)
      Mask.setBit(Place);
    return B.CreateAnd(V, Mask);
  };
  Value *Zero = Constant::getNullValue(X->getType());
  WordValues Left, Right;
  for (unsigned First : seq(Spacing)) {
    // LLVM would make a select of a product by a single bit.
    Left.push_back(T.opaque(B, Every(X, First)));
    Right.push_back(isa<Constant>(Y) ? Every(Y, First)
                                     : T.opaque(B, Every(Y, First)));
  }
  ValuePair Total{Zero, Zero};
  for (unsigned Class : seq(Spacing)) {
    ValuePair Sum{Zero, Zero};
    for (auto [First, Factor] : enumerate(Left)) {
      Value *Other = Right[(Class + Spacing - First) % Spacing];
      auto [Low, High] = HasHigh ? T.multiply(B, Factor, Other, Zero, Zero)
                                 : ValuePair(B.CreateMul(Factor, Other), Zero);
      Sum.first = B.CreateXor(Low, Sum.first);
      Sum.second = B.CreateXor(High, Sum.second);
    }
    Total.first = B.CreateOr(Every(Sum.first, Class), Total.first);
    Total.second = B.CreateOr(Every(Sum.second, Class + Spacing - W % Spacing),
                              Total.second);
  }
  return Total;
}

ValuePair multiplyCarryless(IRBuilderBase &B, const Target &T, Value *X,
                            unsigned XBits, Value *Y, unsigned YBits) {
  Multiplier Unit = X->getType()->isVectorTy() && T.wordBits() < 64
                        ? Multiplier::None
                        : multiplierOf(*B.GetInsertBlock()->getParent());
  if (Unit == Multiplier::None)
    return multiplyWithHoles(B, T, X, Y, std::min(XBits, YBits),
                             XBits + YBits - 1 > T.wordBits());
  if (Unit == Multiplier::Zbc)
    return {B.CreateBinaryIntrinsic(Intrinsic::riscv_clmul, X, Y),
            B.CreateBinaryIntrinsic(Intrinsic::riscv_clmulh, X, Y)};
  Value *Product;
  if (Unit == Multiplier::PMULL) {
    Product = B.CreateBitCast(B.CreateIntrinsic(Intrinsic::aarch64_neon_pmull64,
                                                ArrayRef<Type *>(), {X, Y}),
                              FixedVectorType::get(X->getType(), 2));
  } else {
    constexpr Intrinsic::ID BySize[] = {Intrinsic::x86_pclmulqdq,
                                        Intrinsic::x86_pclmulqdq_256,
                                        Intrinsic::x86_pclmulqdq_512};
    auto [Left, Place] = inVector(B, X);
    auto [Right, Other] = inVector(B, Y);
    Product = B.CreateIntrinsic(Left->getType(), BySize[lanesIn(Left) / 4],
                                {Left, Right, B.getInt8(Place | Other << 4)});
  }
  return {wordAt(B, Product, 0), wordAt(B, Product, 1)};
}

// Bytes.

static Value *multiplyBitByBit(IRBuilderBase &B, Value *X, Value *Y,
                               uint8_t Tail) {
  Value *Product = Constant::getNullValue(X->getType());
  for (unsigned Left = 8; Left--; Y = B.CreateShl(Y, 1)) {
    Value *Spills = B.CreateIsNeg(Product);
    Product = B.CreateShl(Product, 1);
    Product = B.CreateSelect(Spills, B.CreateXor(Product, Tail), Product);
    Product = B.CreateXor(Product, B.CreateAnd(B.CreateAShr(Y, 7), X));
  }
  return Product;
}

/// The images of 1, x, ..., x^7 under a map that takes arithmetic modulo \p
/// From to that modulo \p To, with its inverse. Nothing unless both are fields.
static std::optional<std::array<uint64_t, 2>> isomorphism(const BigInt &From,
                                                          const BigInt &To) {
  for (int64_t Root = 2; Root < 256; ++Root) {
    std::array<uint8_t, 256> Image{}, Source{};
    BigInt Power = 1;
    for (unsigned Bit = 1; Bit < 256; Bit *= 2) {
      for (unsigned Low : seq(Bit))
        Image[Bit + Low] = Image[Low] ^ Power.lowWord();
      Power = binary::reduce(binary::multiply(Power, Root), To);
    }
    if (Power != Image[From.lowWord() & 255] || count(Image, 0) != 1)
      continue;
    for (auto [X, Y] : enumerate(Image))
      Source[Y] = X;
    // Byte 7 - i of a matrix picks the inputs of bit i.
    std::array<uint64_t, 2> Matrices{};
    for (auto [Matrix, Map] : zip(Matrices, std::array{Image, Source}))
      for (unsigned Place : seq(64U))
        Matrix |= uint64_t(Map[1 << Place % 8] >> (7 - Place / 8) & 1) << Place;
    return Matrices;
  }
  return std::nullopt;
}

Value *multiplyBytes(IRBuilderBase &B, Value *X, Value *Y, uint8_t Tail) {
  constexpr int64_t AES = 0x11b;
  // Most steps of a product by x or x + 1 fold away.
  if (const APInt *Factor; match(Y, m_APInt(Factor)) && Factor->ult(4))
    return multiplyBitByBit(B, X, Y, Tail);
  const Function &F = *B.GetInsertBlock()->getParent();
  auto *Ty = cast<FixedVectorType>(X->getType());
  unsigned Lanes = Ty->getNumElements();
  assert(isPowerOf2_32(Lanes) && Lanes <= 64 && "bytes fit one register");
  // Beside longer lanes, the bytes may fill only part of a register.
  if (Lanes < 16) {
    auto Repeated = [&](Value *V) {
      if (Value *Shared = getSplatValue(V))
        return B.CreateVectorSplat(16, Shared);
      return B.CreateShuffleVector(
          V, to_vector(map_range(seq(16),
                                 [&](int Lane) { return Lane % int(Lanes); })));
    };
    X = Repeated(X);
    return B.CreateShuffleVector(multiplyBytes(B, X, Repeated(Y), Tail),
                                 createSequentialMask(0, Lanes, 0));
  }
  unsigned Size = Log2_32(Lanes / 16);
  auto Maps =
      hasFeature(F, "gfni") ? isomorphism(256 + Tail, AES) : std::nullopt;
  if (Maps) {
    constexpr Intrinsic::ID Affine[] = {Intrinsic::x86_vgf2p8affineqb_128,
                                        Intrinsic::x86_vgf2p8affineqb_256,
                                        Intrinsic::x86_vgf2p8affineqb_512},
                            Product[] = {Intrinsic::x86_vgf2p8mulb_128,
                                         Intrinsic::x86_vgf2p8mulb_256,
                                         Intrinsic::x86_vgf2p8mulb_512};
    auto Map = [&](Value *V, uint64_t Matrix) -> Value * {
      Value *All = B.CreateBitCast(
          B.CreateVectorSplat(Lanes / 8, B.getInt64(Matrix)), Ty);
      return 256 + Tail == AES
                 ? V
                 : B.CreateIntrinsic(Ty, Affine[Size], {V, All, B.getInt8(0)});
    };
    return Map(
        B.CreateIntrinsic(Ty, Product[Size],
                          {Map(X, Maps->front()), Map(Y, Maps->front())}),
        Maps->back());
  }

  if (getSplatValue(X))
    std::swap(X, Y);
  if (!getSplatValue(Y) || !(hasFeature(F, "ssse3") || hasFeature(F, "neon")))
    return multiplyBitByBit(B, X, Y, Tail);
  // A factor that all lanes share has a table, in a register, for each half of
  // the other.
  constexpr Intrinsic::ID Shuffle[] = {Intrinsic::x86_ssse3_pshuf_b_128,
                                       Intrinsic::x86_avx2_pshuf_b,
                                       Intrinsic::x86_avx512_pshuf_b_512};
  Value *Sum = Constant::getNullValue(Ty);
  for (unsigned Shift : {0, 4}) {
    SmallVector<uint8_t, 64> Halves;
    for (unsigned Lane : seq(Lanes))
      Halves.push_back(Lane % 16 << Shift);
    Value *Table = multiplyBitByBit(
        B, Y, ConstantDataVector::get(B.getContext(), Halves), Tail);
    Value *Half = B.CreateAnd(B.CreateLShr(X, Shift), 15);
    Sum = B.CreateXor(
        B.CreateIntrinsic(Ty,
                          hasFeature(F, "neon")
                              ? Intrinsic::ID(Intrinsic::aarch64_neon_tbl1)
                              : Shuffle[Size],
                          {Table, Half}),
        Sum);
  }
  return Sum;
}

} // namespace modfold
