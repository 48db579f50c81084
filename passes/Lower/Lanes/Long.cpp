// Each round adds X times one limb of Y, and divides by the radix. With
// k = -1 / M modulo the radix, that division is a product of the lowest limb by
// (k M + 1) / radix, so no round waits for a quotient digit. The last two
// rounds use M itself, which brings the result below 2 M.

#include "modfold/Lower/Lanes/Long.h"
#include "modfold/IR/Options.h"
#include "modfold/IR/Processor.h"
#include "modfold/Kernel/LaneField.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace modfold::loops {
namespace {

constexpr unsigned Lanes = 8, LaneBits = 64, LimbBits = lanes::FusedBits,
                   VectorBits = Lanes * LimbBits;
constexpr uint64_t LimbMask = (uint64_t(1) << LimbBits) - 1;
/// Below this the scalar code is faster.
constexpr unsigned MinWords = 12;

/// There is a round for each limb, of a modulus that is at most as wide as a
/// product and padded by less than a word for each tile.
constexpr unsigned MaxRounds = 2 * MaxOperandBits / LimbBits + 2 * Lanes + 2;

/// A sum whose carries wait. Each lane of High weighs one limb more.
struct Halves {
  WordValues Low, High;
};

/// A number as vectors of limbs, lowest first.
class LimbVectors {
public:
  /// Leaves a spare bit, because a sum may reach twice the modulus.
  LimbVectors(ArrayBuilder &W, unsigned Words)
      : W(W), B(W.B), Words(Words), Count(Words * LaneBits / VectorBits + 1),
        Ty(FixedVectorType::get(B.getInt64Ty(), Lanes)),
        Zero(Constant::getNullValue(Ty)) {}

  /// Every limb is below 2^52, as the multiplier needs.
  WordValues load(Value *Array);
  void store(Value *Array, const WordValues &X);
  /// X + Y, plus each number times a limb that is in every lane. X is the high
  /// half of an earlier row.
  Halves row(const WordValues &X, const WordValues &Y,
             ArrayRef<std::pair<WordValues, Value *>> Products);
  /// Drops the lowest limb of \p X.Low, and keeps its carry.
  WordValues divide(const Halves &X);
  /// That limb, in every lane, under a carry that the multiplier ignores.
  Value *lowest(const Halves &X);
  WordValues zero() const { return WordValues(Count, Zero); }
  /// Moves every limb down one place, or up.
  WordValues shift(const WordValues &X, bool Down);
  /// Carries once, which leaves each limb below 2^53 - 1.
  WordValues carry(WordValues X);
  /// Completes the carries of limbs below 2^53 - 1.
  WordValues ripple(WordValues X);

private:
  Value *recut(const WordValues &X, unsigned Index, unsigned From, unsigned To);
  Value *present(unsigned First);

  ArrayBuilder &W;
  IRBuilderBase &B;
  unsigned Words, Count;
  VectorType *Ty;
  Value *Zero;
};

/// Vector \p Index of the number \p X, recut from lanes of \p From bits into
/// lanes of \p To bits. Surplus high bits stay in them.
Value *LimbVectors::recut(const WordValues &X, unsigned Index, unsigned From,
                          unsigned To) {
  Value *Result = nullptr;
  for (unsigned Piece = 0; Piece <= divideCeil(To, From); ++Piece) {
    unsigned First = (Index * Lanes * To / From + Piece) / Lanes;
    SmallVector<int, Lanes> Sources;
    SmallVector<uint64_t, Lanes> Amounts;
    for (unsigned Lane : seq(Index * Lanes, (Index + 1) * Lanes)) {
      unsigned Source = Lane * To / From + Piece;
      int Offset = int(Source * From) - int(Lane * To);
      Sources.push_back(Offset < int(To) ? Source - First * Lanes : 3 * Lanes);
      Amounts.push_back(Offset < int(To) ? std::abs(Offset) : 0);
    }
    WordValues Near(4, Zero);
    for (unsigned I = 0; I < 3 && First + I < X.size(); ++I)
      Near[I] = X[First + I];
    Value *Moved = B.CreateShuffleVector(concatenateVectors(B, Near), Sources);
    Value *By = ConstantDataVector::get(B.getContext(), Amounts);
    Result = Piece ? B.CreateOr(Result, B.CreateShl(Moved, By))
                   : B.CreateLShr(Moved, By);
  }
  return Result;
}

/// The lanes that the array has in its vector from word \p First.
Value *LimbVectors::present(unsigned First) {
  SmallVector<Constant *, Lanes> Present;
  for (unsigned Word : seq(First, First + Lanes))
    Present.push_back(B.getInt1(Word < Words));
  return ConstantVector::get(Present);
}

// A load reads just what one store wrote, so that it need not wait for it.

WordValues LimbVectors::load(Value *Array) {
  WordValues Packed, X;
  for (unsigned First = 0; First < Words; First += Lanes)
    Packed.push_back(B.CreateMaskedLoad(Ty, W.address(Array, First), Align(8),
                                        present(First), Zero));
  for (unsigned I = 0; I < Count; ++I)
    X.push_back(B.CreateAnd(recut(Packed, I, LaneBits, LimbBits), LimbMask));
  return X;
}

void LimbVectors::store(Value *Array, const WordValues &X) {
  for (unsigned First = 0; First < Words; First += Lanes)
    B.CreateMaskedStore(recut(X, First / Lanes, LimbBits, LaneBits),
                        W.address(Array, First), Align(8), present(First));
}

Halves LimbVectors::row(const WordValues &X, const WordValues &Y,
                        ArrayRef<std::pair<WordValues, Value *>> Products) {
  // A round adds four halves of products to a lane, and a short carry.
  lanes::MaybeKernel Row =
      lanes::buildRow(Products.size(), BigInt(4 * MaxRounds + 1) << LimbBits);
  if (check::Flaw Flaw =
          Row ? check::checkLanes(Row->Claim, Row->Code) : "it may overflow") {
    W.Library.Report.error(*B.GetInsertPoint(),
                           "the checker rejected a row in lanes, because " +
                               *Flaw);
    return {X, Y};
  }
  Halves Sum;
  for (unsigned I : seq<unsigned>(Products[0].first.size())) {
    SmallVector<WordValues> Operands = {{X[I]}, {Y[I]}};
    for (const auto &[Number, Limb] : Products)
      Operands.append({{Number[I]}, {Limb}});
    WordValues Both = looseTarget(*B.GetInsertBlock()->getParent())
                          .emit(B, Row->Code, Operands, Lanes);
    Sum.Low.push_back(Both[0]);
    Sum.High.push_back(Both[1]);
  }
  return Sum;
}

WordValues LimbVectors::divide(const Halves &X) {
  SmallVector<int, Lanes> LowestLane(Lanes, Lanes);
  LowestLane[0] = 0;
  WordValues Rest = shift(X.Low, /*Down=*/true);
  Rest[0] = B.CreateAdd(Rest[0],
                        B.CreateShuffleVector(B.CreateLShr(X.Low[0], LimbBits),
                                              Zero, LowestLane));
  return Rest;
}

Value *LimbVectors::lowest(const Halves &X) {
  return B.CreateShuffleVector(X.Low[0], SmallVector<int, Lanes>(Lanes, 0));
}

WordValues LimbVectors::shift(const WordValues &X, bool Down) {
  int First = Down ? 1 : Lanes - 1;
  auto Sources = to_vector(seq<int>(First, First + Lanes));
  WordValues Padded = X, Result;
  Padded.insert(Down ? Padded.end() : Padded.begin(), Zero);
  for (unsigned I = 0; I < Count; ++I)
    Result.push_back(B.CreateShuffleVector(Padded[I], Padded[I + 1], Sources));
  return Result;
}

WordValues LimbVectors::carry(WordValues X) {
  WordValues Carries(
      map_range(X, [&](Value *V) { return B.CreateLShr(V, LimbBits); }));
  for (auto [Limbs, Carry] : zip_equal(X, shift(Carries, /*Down=*/false)))
    Limbs = B.CreateAdd(B.CreateAnd(Limbs, LimbMask), Carry);
  return X;
}

WordValues LimbVectors::ripple(WordValues X) {
  // With a bit for each lane, one addition finds the lanes that take a carry.
  Value *Full = ConstantInt::get(Ty, LimbMask), *Carry = W.Zero;
  Type *FlagsTy = FixedVectorType::get(B.getInt1Ty(), Lanes);
  auto Gather = [&](Value *Flags) {
    return B.CreateZExt(B.CreateBitCast(Flags, B.getIntNTy(Lanes)), W.Word);
  };
  for (Value *&Limbs : X) {
    Value *Generate = Gather(B.CreateICmpUGT(Limbs, Full));
    Value *Propagate = Gather(B.CreateICmpEQ(Limbs, Full));
    Value *Sum = B.CreateAdd(B.CreateShl(Generate, 1), Propagate);
    Sum = B.CreateAdd(Sum, Carry);
    Value *Takes =
        B.CreateTrunc(B.CreateXor(Sum, Propagate), B.getIntNTy(Lanes));
    Value *Ones = B.CreateZExt(B.CreateBitCast(Takes, FlagsTy), Ty);
    Limbs = B.CreateAnd(B.CreateAdd(Limbs, Ones), LimbMask);
    Carry = B.CreateLShr(Sum, Lanes);
  }
  return X;
}

/// Carries, and subtracts the odd \p M from \p X unless that borrows.
WordValues reduceOnce(IRBuilderBase &B, LimbVectors &Vectors, WordValues X,
                      const WordValues &M) {
  WordValues Less;
  for (unsigned I = 0; I < X.size(); ++I) {
    // -M is ~M with its lowest bit set.
    SmallVector<uint64_t, Lanes> Flip(Lanes, LimbMask);
    Flip[0] -= I == 0;
    Value *Negated =
        B.CreateXor(M[I], ConstantDataVector::get(B.getContext(), Flip));
    Less.push_back(B.CreateAdd(X[I], Negated));
  }
  X = Vectors.ripple(Vectors.carry(X));
  Less = Vectors.ripple(Vectors.carry(Less));
  // The vectors have room for the sign.
  Value *Top = B.CreateShuffleVector(Less.back(),
                                     SmallVector<int, Lanes>(Lanes, Lanes - 1));
  Value *Borrows =
      B.CreateAShr(B.CreateShl(Top, LaneBits - LimbBits), LaneBits - 1);
  for (auto [Kept, Reduced] : zip_equal(X, Less))
    Kept =
        B.CreateXor(Reduced, B.CreateAnd(B.CreateXor(Kept, Reduced), Borrows));
  return X;
}

} // namespace

bool fillsLanes(const Function &F, unsigned Words) {
  return Words >= MinWords && mayUseIFMA(F);
}

void multiplyInLanes(ArrayBuilder &W, Value *Out, Value *X, Value *Y, Value *M,
                     unsigned Words, Value *Limbs, Value *Inverse) {
  IRBuilderBase &B = W.B;
  admitVectors(*B.GetInsertBlock()->getParent(), Lanes);
  LimbVectors Vectors(W, Words);
  WordValues Modulus = Vectors.load(M), Zero = Vectors.zero(), One = Zero;
  auto Total = [&](const Halves &Sum) {
    WordValues Whole = Vectors.divide(Sum);
    for (auto [Part, High] : zip_equal(Whole, Sum.High))
      Part = B.CreateAdd(Part, High);
    return Whole;
  };
  Inverse = B.CreateVectorSplat(Lanes, B.CreateAnd(Inverse, LimbMask));
  One[0] = B.CreateInsertElement(One[0], B.getInt64(1), uint64_t(0));
  WordValues Scaled =
      Vectors.ripple(Total(Vectors.row(Zero, One, {{Modulus, Inverse}})));

  WordValues Left = Vectors.load(X), Right = X == Y ? Left : Vectors.load(Y);
  Value *Digits = W.allocate(Right.size() * Lanes);
  for (auto [I, Part] : enumerate(Right))
    B.CreateAlignedStore(Part, W.address(Digits, I * Lanes), Align(8));
  auto Digit = [&](Value *I) {
    return B.CreateVectorSplat(Lanes, W.word(Digits, I));
  };
  auto Split = [&](ArrayRef<Value *> State) {
    return Halves{WordValues(State.take_front(Zero.size())),
                  WordValues(State.take_back(Zero.size()))};
  };
  auto Join = [](Halves Sum) {
    Sum.Low.append(Sum.High);
    return Sum.Low;
  };
  Value *Last = B.CreateSub(Limbs, W.number(1));
  Halves Sum = Split(W.loop(
      W.number(1), Last, Join(Vectors.row(Zero, Zero, {{Left, Digit(W.Zero)}})),
      [&](Value *I, WordValues &State) {
        Halves Now = Split(State);
        Value *Next = Digit(I), *Lowest = Vectors.lowest(Now);
        State = Join(Vectors.row(Now.High, Vectors.divide(Now),
                                 {{Left, Next}, {Scaled, Lowest}}));
      }));

  auto Cancel = [&](const Halves &Now) {
    Value *Factor =
        Vectors.row(Zero, Zero, {{{Vectors.lowest(Now)}, Inverse}}).Low[0];
    Halves Next = Vectors.row(Zero, Now.Low, {{Modulus, Factor}});
    for (auto [Part, High] : zip_equal(Next.High, Now.High))
      Part = B.CreateAdd(Part, High);
    return Total(Next);
  };
  WordValues Rest = Cancel(Sum);
  Rest = Cancel(Vectors.row(Zero, Rest, {{Left, Digit(Last)}}));
  Vectors.store(Out, reduceOnce(B, Vectors, Rest, Modulus));
}

} // namespace modfold::loops
