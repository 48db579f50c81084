#include "modfold/Lower/RunTime/IFMA.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Options.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold::loops::ifma {
namespace {

constexpr unsigned Lanes = 8, LaneBits = 64, VectorBits = Lanes * LimbBits;
constexpr uint64_t LimbMask = (uint64_t(1) << LimbBits) - 1;
/// Below this the scalar code is faster.
constexpr unsigned MinWords = 12;

// Each round adds to a lane four halves of products, each below 2^52, and a
// carry below 2^12. There is a round for each limb, of a modulus that is at
// most as wide as a product and padded by less than a word for each tile.
constexpr unsigned MaxLimbs = 2 * MaxOperandBits / LimbBits + 2 * Lanes;
static_assert(4 * MaxLimbs + 2 <= 1U << (LaneBits - LimbBits),
              "the accumulator could overflow its lanes");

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
  /// Sum plus the low or the high half of each product of X and Factor.
  WordValues multiplyAdd(bool High, WordValues Sum, const WordValues &X,
                         Value *Factor);
  WordValues zero() const { return WordValues(Count, Zero); }
  /// Moves every limb down one place, or up.
  WordValues shift(const WordValues &X, bool Down);
  /// Carries once, which leaves each limb below 2^53 - 1.
  WordValues carry(WordValues X);
  /// Completes the carries of limbs below 2^53 - 1, and returns the last.
  Value *ripple(WordValues &X);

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

WordValues LimbVectors::multiplyAdd(bool High, WordValues Sum,
                                    const WordValues &X, Value *Factor) {
  FunctionCallee Instruction =
      B.GetInsertBlock()->getModule()->getOrInsertFunction(
          High ? "llvm.x86.avx512.vpmadd52h.uq.512"
               : "llvm.x86.avx512.vpmadd52l.uq.512",
          Ty, Ty, Ty, Ty);
  for (auto [Part, Limbs] : zip_equal(Sum, X))
    Part = B.CreateCall(Instruction, {Part, Limbs, Factor});
  return Sum;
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

Value *LimbVectors::ripple(WordValues &X) {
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
  return Carry;
}

/// Subtracts the odd \p M from \p X unless that borrows.
WordValues reduceOnce(ArrayBuilder &W, LimbVectors &Vectors, WordValues X,
                      const WordValues &M) {
  IRBuilderBase &B = W.B;
  Vectors.ripple(X);
  WordValues Less;
  for (unsigned I = 0; I < X.size(); ++I) {
    // -M is ~M with its lowest bit set.
    SmallVector<uint64_t, Lanes> Flip(Lanes, LimbMask);
    Flip[0] -= I == 0;
    Value *Negated =
        B.CreateXor(M[I], ConstantDataVector::get(B.getContext(), Flip));
    Less.push_back(B.CreateAdd(X[I], Negated));
  }
  Value *Mask = B.CreateVectorSplat(Lanes, W.T.mask(B, Vectors.ripple(Less)));
  for (auto [Kept, Reduced] : zip_equal(X, Less))
    Kept = B.CreateXor(Kept, B.CreateAnd(B.CreateXor(Kept, Reduced), Mask));
  return X;
}

} // namespace

bool isProfitable(const Function &F, unsigned Words) {
  return Words >= MinWords && mayUseIFMA(F);
}

void multiply(ArrayBuilder &W, Value *Out, Value *X, Value *Y, Value *M,
              unsigned Words, Value *Limbs, Value *Inverse) {
  IRBuilderBase &B = W.B;
  B.GetInsertBlock()->getParent()->addFnAttr("min-legal-vector-width", "512");
  LimbVectors Vectors(W, Words);
  WordValues Left = Vectors.load(X), Modulus = Vectors.load(M);
  WordValues Right = X == Y ? Left : Vectors.load(Y);

  Value *Digits = W.allocate(Right.size() * Lanes + 1);
  for (auto [I, Part] : enumerate(Right))
    B.CreateAlignedStore(Part, W.address(Digits, I * Lanes), Align(8));
  W.store(W.address(Digits, Right.size() * Lanes), W.Zero);
  auto Digit = [&](Value *I) {
    return B.CreateVectorSplat(Lanes, W.word(Digits, I));
  };
  WordValues Inverses = {B.CreateVectorSplat(Lanes, Inverse)};
  Value *Zero = Vectors.zero().front();
  Value *Full = ConstantInt::get(Zero->getType(), LimbMask);
  WordValues Lowered = Vectors.shift(Modulus, /*Down=*/true);

  // Sum enters round I holding the low halves of digit I's products already,
  // which keeps them off the path from one Q to the next.
  auto Round = [&](Value *I, WordValues &Sum) {
    Value *Next = Digit(B.CreateAdd(I, W.number(1)));
    WordValues Above = Vectors.multiplyAdd(false, Vectors.zero(), Left, Next);
    Above = Vectors.multiplyAdd(true, Above, Left, Digit(I));

    // The multiplier reads 52 bits of its inputs, which is all that Q needs.
    Value *Q = Vectors.multiplyAdd(false, {Zero}, Inverses, Sum[0])[0];
    Q = B.CreateShuffleVector(Q, SmallVector<int, Lanes>(Lanes, 0));

    // Q rounds the lowest limb up, so neither its carry nor the shift waits.
    SmallVector<int, Lanes> LowestLane(Lanes, Lanes);
    LowestLane[0] = 0;
    Value *Carry = B.CreateLShr(B.CreateAdd(Sum[0], Full), LimbBits);
    Above[0] =
        B.CreateAdd(Above[0], B.CreateShuffleVector(Carry, Zero, LowestLane));
    Sum = Vectors.shift(Sum, /*Down=*/true);
    for (auto [Part, Addend, Low, High] :
         zip_equal(Sum, Above, Lowered, Modulus)) {
      Part = Vectors.multiplyAdd(false, {Part}, {Low}, Q)[0];
      Part =
          B.CreateAdd(Part, Vectors.multiplyAdd(true, {Addend}, {High}, Q)[0]);
    }
  };
  WordValues Sum =
      Vectors.multiplyAdd(false, Vectors.zero(), Left, Digit(W.Zero));
  Sum = W.loop(W.Zero, Limbs, Sum, Round);
  Vectors.store(Out, reduceOnce(W, Vectors, Vectors.carry(Sum), Modulus));
}

} // namespace modfold::loops::ifma
