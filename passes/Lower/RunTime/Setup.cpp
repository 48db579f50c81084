#include "modfold/Lower/RunTime/Setup.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Lanes/Long.h"
#include "modfold/Lower/RunTime/Montgomery.h"
#include "modfold/Lower/RunTime/Procedures.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace modfold::loops;

namespace modfold {

RunTimeBuilder::RunTimeBuilder(Instruction *Before, bool KeepsWide)
    : IRBuilder(Before), T(Target::of(*Before->getFunction())),
      KeepsWide(KeepsWide) {}

unsigned RunTimeBuilder::wordsOf(const Value *V) const {
  return divideCeil(widthOf(V), T.wordBits());
}

Value *RunTimeBuilder::copy(Value *V, unsigned Bits) {
  if (isa<ConstantInt>(V))
    return CreateZExtOrTrunc(V, getIntNTy(Bits));
  return createPseudoCall(*this, "copy.i" + Twine(Bits), getIntNTy(Bits), V);
}

bool isCopy(const Value *V) { return pseudoCallName(V).starts_with("copy."); }

void expandCopies(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isCopy(&I)) {
      IRBuilder<> B(&I);
      I.replaceAllUsesWith(
          B.CreateFreeze(B.CreateZExtOrTrunc(I.getOperand(0), I.getType())));
      I.eraseFromParent();
    }
}

Value *RunTimeBuilder::isOdd(Value *M) {
  return CreateIsNotNull(disclose(*this, CreateAnd(fit(M, 1), 1)));
}

Value *RunTimeBuilder::inverse(Value *M, unsigned Bits) {
  // 3M xor 2 is right to five bits, and Newton's step doubles that.
  Value *X = fit(M, 1);
  X = CreateXor(CreateMul(X, ConstantInt::get(X->getType(), 3)), 2);
  auto Improve = [&] {
    Value *Low = CreateZExtOrTrunc(M, X->getType());
    X = CreateMul(
        X, CreateSub(ConstantInt::get(X->getType(), 2), CreateMul(Low, X)));
  };
  for (unsigned Correct = 5; Correct < std::min(Bits, T.wordBits());
       Correct *= 2)
    Improve();
  // Only a wide product is lowered without a routine.
  for (unsigned Correct = T.wordBits(); Correct < Bits; Correct *= 2) {
    X = CreateZExt(X, getIntNTy(std::max(Bits, NarrowBits + 1)));
    Improve();
  }
  return CreateTrunc(X, getIntNTy(Bits));
}

/// (2^Bits - 1) / M.
Value *RunTimeBuilder::ratio(Value *M, unsigned Bits) {
  unsigned WordBits = T.wordBits();
  if (KeepsWide || Bits > WordBits || wordsOf(M) > 1)
    return divide(getInt(APInt::getAllOnes(Bits)), M, /*WantsQuotient=*/true)
        .Quotient;
  // The reciprocal, shifted back, is short by at most one.
  Value *Table = table(M, /*IsShort=*/true);
  auto Field = [&](unsigned Index) {
    return fit(CreateLShr(Table, Index * WordBits), 1);
  };
  Value *Reciprocal = Field(ShortReciprocal);
  Value *Rough =
      CreateIntrinsic(Reciprocal->getType(), Intrinsic::fshl,
                      {getIntN(WordBits, 1), Reciprocal, Field(ShortShift)});
  // Only a wide comparison is lowered without a branch.
  Type *Wide = getIntNTy(NarrowBits + 1);
  Value *Left = CreateZExt(CreateNot(CreateMul(Rough, fit(M, 1))), Wide);
  Value *Whole =
      CreateAdd(Rough, fit(CreateICmpUGE(Left, CreateZExt(M, Wide)), 1));
  return CreateTrunc(CreateLShr(Whole, WordBits - Bits), getIntNTy(Bits));
}

Value *RunTimeBuilder::square(Value *M, unsigned RBits) {
  // R^2 - M is a word shorter than R^2.
  return remainder(CreateNeg(CreateZExt(M, getIntNTy(2 * RBits))), M);
}

Value *RunTimeBuilder::quotient(Value *Factor, Value *M, unsigned Bits) {
  // A plan puts the factor where it is to be prepared.
  InsertPointGuard Guard(*this);
  if (auto *Made = dyn_cast<CallInst>(Factor);
      Made && ringOp(Made) && ringModulus(*Made) == M)
    moveTo(*this, Made->getNextNode());
  return kernel(quotientKernel(widthOf(M), Bits), {Factor}, M);
}

CallInst *RunTimeBuilder::kernel(const KernelSpec &Spec,
                                 SmallVector<Value *> Operands, Value *M) {
  SmallVector<Value *> Factors;
  for (auto [V, Is] : reverse(zip_first(
           Operands, ArrayRef(Spec.Roles).take_front(Operands.size()))))
    if (Is == Role::Factor)
      Factors.push_back(V);
  while (Operands.size() + 1 < Spec.Roles.size()) {
    Role Is = Spec.Roles[Operands.size()];
    unsigned Bits = Spec.OperandMax[Operands.size()].bits();
    Operands.push_back(Is == Role::Quotient
                           ? quotient(Factors.pop_back_val(), M, Bits)
                       : Is == Role::Ratio   ? ratio(M, Bits)
                       : Is == Role::Inverse ? inverse(M, Bits)
                                             : CreateNeg(inverse(M, Bits)));
  }
  Operands.push_back(M);
  return createKernel(*this, Spec, Operands);
}

Value *RunTimeBuilder::inTiles(Value *V) {
  // A digit is estimated from two words.
  return fit(V, Tiling(std::max(wordsOf(V), 2U)).words());
}

Value *RunTimeBuilder::table(Value *D, bool IsShort) {
  D = IsShort ? D : inTiles(D);
  unsigned N = wordsOf(D),
           Words = N + (IsShort ? +ShortHeader : +DivisorTable::Header);
  if (std::optional<BigInt> Known = constantValue(D))
    return constantOf(
        getIntNTy(Words * T.wordBits()),
        (IsShort ? shortTableOf : tableOf)(*Known, N, T.wordBits()));
  return Procedure::create(
      *this, IsShort ? Procedure::PrepareShort : Procedure::Prepare, Words, D);
}

Division RunTimeBuilder::divide(Value *X, Value *D, bool WantsQuotient) {
  std::optional<BigInt> Known = constantValue(D);
  if (Known && Known->isPowerOfTwo()) {
    unsigned Exponent = Known->trailingZeros();
    return {Exponent < widthOf(X) ? CreateLShr(X, Exponent)
                                  : constantOf(X->getType(), 0),
            CreateAnd(CreateZExtOrTrunc(X, D->getType()),
                      constantOf(D->getType(), *Known - 1))};
  }
  if (KeepsWide || (Known && isa<ConstantInt>(X))) {
    Type *Ty = getIntNTy(std::max(widthOf(X), widthOf(D)));
    Value *Whole = CreateZExt(X, Ty), *Divisor = CreateZExt(D, Ty);
    Divisor = CreateOr(Divisor, CreateZExt(CreateIsNull(Divisor), Ty));
    return {WantsQuotient
                ? CreateTrunc(CreateUDiv(Whole, Divisor), X->getType())
                : nullptr,
            CreateTrunc(CreateURem(Whole, Divisor), D->getType())};
  }

  unsigned N = wordsOf(D), Length = wordsOf(X);
  if (N == 1 && Length == 1 && !WantsQuotient) {
    RingOp Lone{RingOp::Sum, Strategy::Barrett, /*Planned=*/true, 0,
                widthOf(D)};
    Lone.Terms = {{1, {0}}};
    Lone.Operands = {{BigInt::ones(widthOf(X))}};
    Lone.Result = Lone.least();
    return {
        nullptr,
        kernel(Binding(Lone, T.wordBits(), /*WithoutR=*/false).Spec, {X}, D)};
  }
  // On a processor that cannot afford calls, all numbers stay in registers.
  bool IsShort =
      (N <= 2 && Length * N <= MaxUnrolledArea) ||
      (!T.inliningLimits().AllowsCalls && widthOf(D) <= MaxUnrolledBits);
  if (!IsShort) {
    N = Tiling(std::max(N, 2U)).words();
    Length = std::max(Length, N);
  }
  Value *Table = table(D, IsShort);
  Value *Both = Procedure::create(
      *this, IsShort ? Procedure::DivideShort : Procedure::Divide,
      N + WantsQuotient * Length, {fit(X, Length), Table});
  return {WantsQuotient
              ? CreateTrunc(CreateLShr(Both, N * T.wordBits()), X->getType())
              : nullptr,
          CreateTrunc(Both, D->getType(), "", /*IsNUW=*/!WantsQuotient)};
}

/// The estimate is off by at most half, towards zero. So X - QD lies in [0, 2D)
/// or, if X is negative, in [-D/2, D). No magnitude has to be waited for.
Value *RunTimeBuilder::signedRemainder(Value *X, Value *D, bool IsMagnitude) {
  unsigned Bits = T.wordBits();
  if (KeepsWide || Bits != NarrowBits || wordsOf(X) > 1 ||
      widthOf(D) + !IsMagnitude > Bits)
    return nullptr;
  Value *Ratio = ratio(D, Bits);
  D = fit(D, 1);
  X = CreateFreeze(CreateSExt(X, D->getType()));
  Value *Sign = T.opaque(*this, CreateAShr(X, Bits - 1));
  Value *High = CreateLShr(multiply(X, Ratio, 2 * Bits), Bits);
  Value *Estimate = CreateSub(fit(High, 1), CreateAnd(Sign, Ratio));
  Value *Left = CreateSub(X, CreateMul(Estimate, D));
  Value *Most = CreateAnd(CreateSub(D, getIntN(Bits, 1)), CreateNot(Sign));
  Value *IsAbove = CreateICmpSGT(Left, Most);
  return T.select(*this, IsAbove, CreateSub(Left, D), Left).front();
}

Value *RunTimeBuilder::multiply(Value *X, Value *Y, unsigned Bits) {
  Bits = std::min(Bits, widthOf(X) + widthOf(Y));
  SmallVector<Value *, 2> Factors = {X, Y};
  if (X == Y)
    Factors.pop_back();
  if (KeepsWide || std::max(widthOf(X), widthOf(Y)) <= MaxUnrolledBits) {
    SmallVector<BigInt> Max(
        map_range(Factors, [](Value *V) { return BigInt::ones(widthOf(V)); }));
    return createKernel(
        *this, KernelSpec::plain(Bits, Max, Term{1, {0, X != Y}}), Factors);
  }
  if (widthOf(X) < widthOf(Y))
    std::swap(Factors[0], Factors[1]);
  for (Value *&V : Factors)
    V = fit(V, Tiling(wordsOf(V)).words());
  if (Bits < widthOf(X) + widthOf(Y))
    return Procedure::create(*this, Procedure::Multiply,
                             divideCeil(Bits, T.wordBits()), Factors);
  Value *Whole = Procedure::create(
      *this, Procedure::Multiply,
      wordsOf(Factors.front()) + wordsOf(Factors.back()), Factors);
  return CreateTrunc(Whole, getIntNTy(Bits), "", /*IsNUW=*/true);
}

Value *RunTimeBuilder::multiplyResidues(Value *X, Value *Y, Value *M) {
  // The freeze keeps the padded modulus in a slot of its own.
  Value *Padded = inTiles(M), *Table = table(M, /*IsShort=*/false);
  if (Padded != M && !isa<Constant>(M))
    Padded = CreateFreeze(Padded);
  unsigned N = wordsOf(Padded);
  if (std::optional<BigInt> Known = constantValue(M); Known && !Y) {
    unsigned RBits = radixBits(*GetInsertBlock()->getParent(), Tiling(N),
                               divideCeil(Known->bits(), T.wordBits()));
    Y = constantOf(Padded->getType(),
                   Known->isOdd() ? BigInt::powerOfTwo(2 * RBits) % *Known : 1);
  } else if (!Y) {
    Y = Procedure::create(*this, Procedure::Radix, N, {Padded, Table});
  }
  SmallVector<Value *> Operands = {
      Padded, Table, CreateNeg(inverse(M, T.wordBits())), fit(X, N)};
  // Vectors square no faster than they multiply.
  if (X != Y || fillsLanes(*GetInsertBlock()->getParent(), N))
    Operands.push_back(fit(Y, N));
  return CreateTrunc(
      Procedure::create(*this, Procedure::Montgomery, N, Operands),
      M->getType(), "", /*IsNUW=*/true);
}

} // namespace modfold
