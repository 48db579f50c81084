// Constant-time inversion modulo an odd prime, after Bernstein and Yang, "Fast
// constant-time gcd computation and modular inversion" (CHES 2019).
// docs/algebra.md derives the bounds.
//
// A divstep takes (delta, f, g), with f odd, to
//
//   (1 - delta, g, (g - f) / 2)              if delta > 0 and g is odd,
//   (1 + delta, f, (g + (g mod 2) f) / 2)    otherwise.
//
// From (1/2, p, x) it reaches g = 0, with f = +-1 unless x is zero. Applying
// the same steps modulo p to (d, e) = (0, 1) keeps d x = f, so d f is the
// inverse. The next n steps depend only on the low n bits of f and g, so they
// run on single words, and only their matrix is applied to the long numbers.

#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Powers/Emit.h"
#include "modfold/Target/Target.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {
namespace {

constexpr unsigned RunsPerBatch = 3;

struct Layout {
  /// A run packs f and its row of the matrix into 3 * RunSteps + 4 bits.
  unsigned RunSteps;
  /// A batch of runs divides by the limbs' radix.
  unsigned LimbBits;
  unsigned Batches;
  /// Each batch adds at most p to the size of d and e, so d f + Offset is
  /// positive. It is also a multiple of p.
  BigInt Offset;
  /// The top limb is signed, and the others are not.
  unsigned Limbs;

  Layout(const BigInt &Prime, unsigned WordBits)
      : RunSteps((WordBits - 4) / 3), LimbBits(RunsPerBatch * RunSteps) {
    // Enough for 0 <= g <= f <= 2^bits, by DIVSTEP_ENDTOEND_BITS_SIMPLE in HOL
    // Light's Divstep library.
    unsigned Steps = divideCeil(9437 * Prime.bits() + 1, 4096);
    Batches = divideCeil(Steps, LimbBits);
    Offset = Prime * (Batches + 1);
    Limbs = divideCeil(Offset.bits() + 1, LimbBits);
  }
};

/// 2^steps * f' = F[0] f + F[1] g, and likewise for g'. Each entry is in
/// (-2^steps, 2^steps], and the sizes in a row add up to 2^steps at most.
using Row = std::array<Value *, 2>;
struct Matrix {
  Row F, G;
};

class InversionBuilder : Layout {
public:
  InversionBuilder(const BigInt &Prime, const Target &T, Function &Inversion)
      : Layout(Prime, T.wordBits()), Prime(Prime), Machine(T),
        Inversion(Inversion),
        B(BasicBlock::Create(Inversion.getContext(), "", &Inversion)),
        Word(B.getIntNTy(T.wordBits())),
        // Only a wide product is lowered by the plugin.
        Double(B.getIntNTy((T.multipliesPairs() ? 2 : 3) * T.wordBits())) {}
  void build();

private:
  Constant *word(const BigInt &X) const { return constantOf(Word, X); }
  Constant *limbOf(const BigInt &X, unsigned Index) const {
    return word((X >> Index * LimbBits).low(LimbBits));
  }
  Value *at(Value *Number, Value *Index) {
    return B.CreateInBoundsGEP(Word, Number, Index);
  }
  Value *limb(Value *Number, Value *Index) {
    return B.CreateLoad(Word, at(Number, Index));
  }
  Value *dot(const Row &R, Value *X, Value *Y) {
    Value *First = B.CreateMul(R[0], X);
    return B.CreateAdd(First, B.CreateMul(R[1], Y));
  }
  Value *longProduct(Value *X, Value *Y) {
    Value *Left = B.CreateSExt(X, Double);
    return B.CreateMul(Left, B.CreateSExt(Y, Double));
  }
  Value *maskOfBit(Value *X, unsigned Bit);
  Value *pack(Value *Low, unsigned Column);
  Row unpack(Value *Packed);
  Matrix run(Value *&Zeta, Value *F, Value *G);
  Matrix batch(Value *&Zeta, Value *F, Value *G);
  void apply(const Matrix &T, Value *X, Value *Y, Value *PrimeLimbs);
  Value *finish(Value *D, Value *F);

  const BigInt &Prime;
  const Target &Machine;
  Function &Inversion;
  IRBuilder<> B;
  IntegerType *Word, *Double;
};

} // namespace

/// The barrier keeps LLVM from seeing a condition, which it might branch on.
Value *InversionBuilder::maskOfBit(Value *X, unsigned Bit) {
  unsigned Top = Word->getBitWidth() - 1;
  return Machine.opaque(
      B, B.CreateAShr(Bit == Top ? X : B.CreateShl(X, Top - Bit), Top));
}

/// With n steps in a run, a packed word is f + 2^n F[0] + 2^(2n + 1) F[1]. Here
/// f is a signed n-bit number, and the row is scaled by 2^n from the start, so
/// that halving the whole word is exact.
Value *InversionBuilder::pack(Value *Low, unsigned Column) {
  unsigned Spare = Word->getBitWidth() - RunSteps;
  return B.CreateAdd(
      B.CreateAShr(B.CreateShl(Low, Spare), Spare),
      word(BigInt::powerOfTwo(2 * RunSteps + Column * (RunSteps + 1))));
}

Row InversionBuilder::unpack(Value *Packed) {
  auto RoundOff = [&](const BigInt &Bias, unsigned Bits) {
    return B.CreateAShr(B.CreateAdd(Packed, word(Bias)), Bits);
  };
  BigInt Half = BigInt::powerOfTwo(RunSteps - 1);
  Value *Both = RoundOff(Half, RunSteps);
  Value *Second =
      RoundOff(Half + (BigInt::ones(RunSteps) << RunSteps), 2 * RunSteps + 1);
  return {B.CreateSub(Both, B.CreateShl(Second, RunSteps + 1)), Second};
}

/// Zeta is -delta - 1/2: an integer that is negative when delta is positive.
Matrix InversionBuilder::run(Value *&Zeta, Value *F, Value *G) {
  F = pack(F, 0);
  G = pack(G, 1);
  Value *Odd = maskOfBit(G, 0);
  for (unsigned Step = 1; Step <= RunSteps; ++Step) {
    Value *Positive = maskOfBit(Zeta, Word->getBitWidth() - 1);
    Value *Sum = B.CreateAdd(G, B.CreateAnd(negateIf(B, Positive, F), Odd));
    Value *Swap = B.CreateAnd(Positive, Odd);
    F = B.CreateXor(F, B.CreateAnd(B.CreateXor(F, G), Swap));
    Zeta = B.CreateAdd(B.CreateXor(Zeta, Swap), word(-1));
    G = B.CreateAShr(Sum, 1);
    if (Step < RunSteps)
      Odd = maskOfBit(Sum, 1);
  }
  return {unpack(F), unpack(G)};
}

Matrix InversionBuilder::batch(Value *&Zeta, Value *F, Value *G) {
  LoopState Last = emitCountedLoop(
      B, word(RunsPerBatch), {word(1), word(0), word(0), word(1), F, G, Zeta},
      [&](Value *, const LoopState &Old) {
        Value *NewZeta = Old[6];
        Matrix T = run(NewZeta, Old[4], Old[5]);
        return LoopState{dot(T.F, Old[0], Old[2]),
                         dot(T.F, Old[1], Old[3]),
                         dot(T.G, Old[0], Old[2]),
                         dot(T.G, Old[1], Old[3]),
                         B.CreateLShr(dot(T.F, Old[4], Old[5]), RunSteps),
                         B.CreateLShr(dot(T.G, Old[4], Old[5]), RunSteps),
                         NewZeta};
      });
  Zeta = Last[6];
  return {{Last[0], Last[1]}, {Last[2], Last[3]}};
}

/// (X, Y) = T (X, Y) / 2^LimbBits. Given \p PrimeLimbs, it first adds the
/// multiples of the prime that make the division exact.
void InversionBuilder::apply(const Matrix &T, Value *X, Value *Y,
                             Value *PrimeLimbs) {
  const Row Rows[] = {T.F, T.G};
  Value *Numbers[] = {X, Y}, *Multiples[2] = {};
  Value *LimbMask = word(BigInt::ones(LimbBits));
  if (PrimeLimbs) {
    Value *LowX = limb(X, word(0)), *LowY = limb(Y, word(0));
    Value *Cancel = word(-*inverseModulo(Prime, BigInt::powerOfTwo(LimbBits)));
    for (unsigned I : {0, 1})
      Multiples[I] =
          B.CreateAnd(B.CreateMul(dot(Rows[I], LowX, LowY), Cancel), LimbMask);
  }

  // Stores a column's low parts at Below, if any, and returns its carries.
  auto Column = [&](Value *Index, const LoopState &Carries, Value *Below) {
    Value *Old[] = {limb(X, Index), limb(Y, Index)};
    LoopState Next;
    for (unsigned I : {0, 1}) {
      Value *Sum = B.CreateSExt(Carries[I], Double);
      for (unsigned J : {0, 1})
        Sum = B.CreateAdd(Sum, longProduct(Rows[I][J], Old[J]));
      if (PrimeLimbs)
        Sum = B.CreateAdd(Sum,
                          longProduct(Multiples[I], limb(PrimeLimbs, Index)));
      if (Below)
        B.CreateStore(B.CreateAnd(B.CreateTrunc(Sum, Word), LimbMask),
                      at(Numbers[I], Below));
      Next.push_back(B.CreateTrunc(B.CreateLShr(Sum, LimbBits), Word));
    }
    return Next;
  };
  LoopState Tops = emitCountedLoop(
      B, word(Limbs - 1), Column(word(0), {word(0), word(0)}, nullptr),
      [&](Value *Below, const LoopState &Carries) {
        return Column(B.CreateNUWAdd(Below, word(1)), Carries, Below);
      });
  for (unsigned I : {0, 1})
    B.CreateStore(Tops[I], at(Numbers[I], word(Limbs - 1)));
}

/// (d f + Offset) mod p.
Value *InversionBuilder::finish(Value *D, Value *F) {
  Value *Negative =
      maskOfBit(limb(F, word(Limbs - 1)), Word->getBitWidth() - 1);
  Type *Ty = B.getIntNTy(Offset.bits() + 1);
  Value *Joined = ConstantInt::get(Ty, 0), *Carry = word(0);
  for (unsigned I = 0; I < Limbs; ++I) {
    Value *Signed = negateIf(B, Negative, limb(D, word(I)));
    Value *Sum = B.CreateAdd(B.CreateAdd(Signed, limbOf(Offset, I)), Carry);
    Carry = B.CreateAShr(Sum, LimbBits);
    Value *Low = B.CreateAnd(Sum, word(BigInt::ones(LimbBits)));
    Joined = B.CreateOr(B.CreateShl(B.CreateZExtOrTrunc(Low, Ty), I * LimbBits),
                        Joined);
  }
  return emitResidue(B, Joined, Prime);
}

void InversionBuilder::build() {
  Argument *X = Inversion.getArg(0);
  ReturnInst *Return = B.CreateRet(X);
  B.SetInsertPoint(Return);

  auto *NumberTy = ArrayType::get(Word, Limbs);
  Value *F = B.CreateAlloca(NumberTy), *G = B.CreateAlloca(NumberTy),
        *D = B.CreateAlloca(NumberTy), *E = B.CreateAlloca(NumberTy);
  SmallVector<Constant *> Contents;
  for (unsigned I = 0; I < Limbs; ++I) {
    Value *Part = word(0);
    if (I * LimbBits < Prime.bits())
      Part =
          B.CreateAnd(B.CreateZExtOrTrunc(B.CreateLShr(X, I * LimbBits), Word),
                      word(BigInt::ones(LimbBits)));
    Contents.push_back(limbOf(Prime, I));
    B.CreateStore(Contents.back(), at(F, word(I)));
    B.CreateStore(Part, at(G, word(I)));
    B.CreateStore(word(0), at(D, word(I)));
    B.CreateStore(word(I == 0), at(E, word(I)));
  }
  Value *PrimeLimbs =
      addConstant(*Inversion.getParent(),
                  ConstantArray::get(NumberTy, Contents), "modfold.prime");

  emitCountedLoop(B, word(Batches), {word(-1)},
                  [&](Value *, const LoopState &State) {
                    Value *Zeta = State[0], *LowF = limb(F, word(0));
                    Matrix T = batch(Zeta, LowF, limb(G, word(0)));
                    apply(T, F, G, nullptr);
                    apply(T, D, E, PrimeLimbs);
                    return LoopState{Zeta};
                  });
  Return->setOperand(0, finish(D, F));
}

unsigned inversionCost(const BigInt &Prime, unsigned WordBits) {
  // Rough cycle counts. Both computations are bound by latency.
  Layout L(Prime, WordBits);
  unsigned Words = divideCeil(Prime.bits(), WordBits);
  return divideCeil(L.Batches * (6 * L.LimbBits + 15 * L.Limbs),
                    2 * Words * Words + 10);
}

Function *inversionFor(const BigInt &Prime, Function &Caller, Helpers &Shared) {
  Type *Ty = Type::getIntNTy(Caller.getContext(), Prime.bits());
  auto Define = [&](Function &Inversion) {
    InversionBuilder(Prime, Target::of(Caller), Inversion).build();
  };
  return Shared.get(Caller, "invert", FunctionType::get(Ty, Ty, false), Define,
                    Prime.str());
}

} // namespace modfold
