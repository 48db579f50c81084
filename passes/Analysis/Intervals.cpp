// The range of one instruction, given the ranges of its operands.

#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

std::optional<BigInt> offsetBetween(const Interval &From, const Interval &To,
                                    unsigned Bits) {
  BigInt Offset = (To.Max - From.Min) >> Bits << Bits;
  Interval Both = To.hull(From + Interval::point(Offset));
  if ((Both.Max - Both.Min).bits() > Bits)
    return std::nullopt;
  return Offset;
}

Interval windowOf(const Use &Operand) {
  const auto *User = cast<Instruction>(Operand.getUser());
  if (User->getOpcode() == Instruction::SRem)
    return Interval::signedBits(widthOf(Operand));
  return Interval::unsignedBits(widthOf(Operand)) -
         Interval::point(ringOp(User) ? ringOp(User)->Bias : 0);
}

static Interval fit(const Interval &Range, const Interval &Window,
                    unsigned Bits) {
  std::optional<BigInt> Offset = offsetBetween(Range, Window, Bits);
  return Offset ? Range + Interval::point(*Offset) : Window;
}

/// \p Range modulo 2^Bits, as negative numbers only if it passes through zero.
static Interval normalise(const Interval &Range, unsigned Bits) {
  if ((Range.Max - Range.Min).bits() > Bits)
    return Interval::unsignedBits(Bits);
  return Range - Interval::point(Range.Max >> Bits << Bits);
}

Interval Ranges::within(const Value *V, const Interval &Window) const {
  return fit(of(V), Window, widthOf(V));
}

Interval Ranges::windowFor(const Value *Input, const Value *Leader) const {
  Interval Range = of(Leader);
  if (offsetBetween(of(Input), Range, widthOf(Input)))
    return Range;
  BigInt Span = BigInt::ones(widthOf(Input));
  BigInt Max = std::max(std::min<BigInt>(Range.Min, 0) + Span, Range.Max);
  return {Max - Span, Max};
}

Interval Ranges::unsignedOf(const Value *V) const {
  return within(V, Interval::unsignedBits(widthOf(V)));
}

Interval Ranges::signedOf(const Value *V) const {
  return within(V, Interval::signedBits(widthOf(V)));
}

static Interval total(const Polynomial &Sum, const Ranges &R) {
  Interval Range = Interval::point(Sum.Constant);
  for (const Monomial &M : Sum.Monomials) {
    Interval Product = Interval::point(M.Coefficient);
    for (const Value *Factor : M.Factors)
      Product = Product * R.of(Factor);
    Range = Range + Product;
  }
  return Range;
}

/// Whether a value in \p Range is equal to a sum that shares its low bits.
static bool isExact(const Interval &Sum, const Interval &Range, unsigned Bits) {
  return Range.contains(Sum) && (Range.Max - Range.Min).bits() <= Bits;
}

void Ranges::addExpanded(Polynomial &Sum, Value *V, const BigInt &Coefficient,
                         unsigned Depth) const {
  if (of(V).isPoint()) {
    Sum.Constant += Coefficient * of(V).Min;
    return;
  }

  std::optional<WrappingPolynomial> Inner = wrappingPolynomial(V);
  if (!Depth || modulusAbove(V) || RunTimeModuli.contains(stripExtensions(V)) ||
      !Inner || !Inner->Sum.isLinear() ||
      !isExact(evaluate(Inner->Sum, Depth - 1), of(V), Inner->Bits))
    return Sum.add(Coefficient, V);
  Sum.Constant += Coefficient * Inner->Sum.Constant;
  for (const Monomial &M : Inner->Sum.Monomials)
    addExpanded(Sum, M.Factors[0], Coefficient * M.Coefficient, Depth - 1);
}

Interval Ranges::evaluate(const Polynomial &P, unsigned Depth) const {
  Interval Range = total(P, *this);
  if (RunTimeModuli.empty() || !Range.Min.isNegative() || !P.isLinear())
    return Range;

  // In a + m - b, in any order, m - b is not negative if b is a residue of m.
  Polynomial Flat{{}, P.Constant};
  for (const Monomial &M : P.Monomials)
    addExpanded(Flat, M.Factors[0], M.Coefficient, Depth);
  for (Monomial &Plus : Flat.Monomials)
    for (Monomial &Minus : Flat.Monomials)
      if (Plus.Coefficient >= 1 && Minus.Coefficient == -1 &&
          modulusAbove(Minus.Factors[0]) == stripExtensions(Plus.Factors[0]) &&
          !of(Plus.Factors[0]).Min.isNegative()) {
        Plus.Coefficient -= 1;
        Minus.Coefficient = 0;
        return (total(Flat, *this) + Interval{0, of(Plus.Factors[0]).Max})
            .intersect(Range)
            .value_or(Range);
      }
  return Range;
}

/// Also knows LLVM's spelling of 2^n - 1 - x for a short x.
static std::optional<WrappingPolynomial> polynomialOf(Value *V,
                                                      const Ranges &R) {
  Value *X;
  const APInt *Ones;
  if (!match(V, m_Xor(m_Value(X), m_APInt(Ones))) || !Ones->isMask() ||
      !V->getType()->isIntegerTy() || isa<Constant>(X) ||
      !Interval::unsignedBits(Ones->getActiveBits()).contains(R.of(X)))
    return wrappingPolynomial(V);
  WrappingPolynomial Result{{{}, BigInt::fromUnsigned(*Ones)}, widthOf(V)};
  Result.Sum.add(-1, X);
  return Result;
}

std::optional<Polynomial> Ranges::binaryDefinition(Value *V) const {
  Value *X, *Y;
  Polynomial Sum;
  if (V->getType()->isIntegerTy() && match(V, m_Xor(m_Value(X), m_Value(Y))) &&
      isa<Instruction>(V)) {
    for (Value *Part : {X, Y})
      if (std::optional<BigInt> Known = constantValue(Part))
        Sum.Constant = binary::add(Sum.Constant, *Known);
      else
        Sum.add(1, Part);
    return Sum;
  }
  // A cast or a shift that drops no bit has no carry either.
  std::optional<WrappingPolynomial> P = wrappingPolynomial(V);
  if (!P || P->SignExtended || !P->Sum.Constant.isZero() ||
      P->Sum.Monomials.size() != 1 || !P->Sum.isLinear())
    return std::nullopt;
  const Monomial &Moved = P->Sum.Monomials.front();
  if (!Moved.Coefficient.isPowerOfTwo() ||
      (Moved.Coefficient * unsignedOf(Moved.Factors[0]).Max).bits() > P->Bits)
    return std::nullopt;
  return P->Sum;
}

std::optional<Polynomial> Ranges::definition(Value *V, bool IsBinary) const {
  if (IsBinary)
    return order(V) ? binaryDefinition(V) : std::nullopt;
  std::optional<WrappingPolynomial> P = polynomialOf(V, *this);
  if (!P || !order(V))
    return std::nullopt;
  std::optional<BigInt> Offset =
      offsetBetween(evaluate(P->Sum), of(V), P->Bits);
  if (!Offset)
    return std::nullopt;
  P->Sum.Constant += *Offset;
  return std::move(P->Sum);
}

static std::optional<Interval> shiftOrDivision(Instruction &I,
                                               const Ranges &R) {
  Value *A = I.getOperand(0), *B = I.getOperand(1);
  Interval Right = R.unsignedOf(B);
  auto Amount = [&](const BigInt &X) {
    return unsigned(std::min<BigInt>(X, widthOf(&I) - 1).lowWord());
  };
  switch (I.getOpcode()) {
  case Instruction::URem:
    return Interval{0, std::max<BigInt>(Right.Max - 1, 0)};
  case Instruction::SRem: {
    Interval Left = R.signedOf(A), Divisor = R.signedOf(B);
    BigInt Most = std::max<BigInt>({Divisor.Max - 1, -Divisor.Min - 1, 0});
    return Interval{Left.Min.isNegative() ? -Most : 0, Most};
  }
  case Instruction::UDiv:
    return Interval{0, R.unsignedOf(A).Max / std::max<BigInt>(Right.Min, 1)};
  case Instruction::Shl:
    return R.of(A) * Interval{BigInt::powerOfTwo(Amount(Right.Min)),
                              BigInt::powerOfTwo(Amount(Right.Max))};
  case Instruction::LShr:
  case Instruction::AShr: {
    Interval Left = I.isArithmeticShift() ? R.signedOf(A) : R.unsignedOf(A);
    auto By = [&](const BigInt &X) {
      return Interval{Left.Min >> Amount(X), Left.Max >> Amount(X)};
    };
    return By(Right.Min).hull(By(Right.Max));
  }
  default:
    return std::nullopt;
  }
}

static Interval bitwise(Instruction &I, const Ranges &R) {
  Value *A = I.getOperand(0), *B = I.getOperand(1);
  Interval Mask{-1, 0};
  if (widthOf(&I) > 1 && Mask.contains(R.signedOf(A).hull(R.signedOf(B))))
    return Mask;
  BigInt Left = R.unsignedOf(A).Max, Right = R.unsignedOf(B).Max;
  if (I.getOpcode() == Instruction::And)
    return {0, std::min(Left, Right)};
  return {0,
          std::min(Left + Right, BigInt::ones(std::max(Left, Right).bits()))};
}

Interval Ranges::transfer(Instruction &I) const {
  unsigned Bits = widthOf(&I);
  if (std::optional<WrappingPolynomial> P = polynomialOf(&I, *this)) {
    Interval Range = evaluate(P->Sum);
    if (P->Bits < Bits)
      Range = fit(Range,
                  P->SignExtended ? Interval::signedBits(P->Bits)
                                  : Interval::unsignedBits(P->Bits),
                  P->Bits);
    // A signed number that is always negative is to stay small as a factor.
    if (P->SignExtended && Range.Max.isNegative() && !Range.isPoint())
      Range.Max = 0;
    return normalise(Range, Bits);
  }

  const DataLayout &DL = I.getModule()->getDataLayout();
  if (isa<BinaryOperator>(I)) {
    Interval A = of(I.getOperand(0)), B = of(I.getOperand(1));
    if (A.isPoint() && B.isPoint() && !I.isIntDivRem())
      if (Constant *Folded = ConstantFoldBinaryOpOperands(
              I.getOpcode(), constantOf(I.getType(), A.Min),
              constantOf(I.getType(), B.Min), DL))
        return of(Folded);
    if (I.isBitwiseLogicOp())
      return bitwise(I, *this);
    if (std::optional<Interval> Range = shiftOrDivision(I, *this))
      return normalise(*Range, Bits);
  }
  if (const RingOp *Op = ringOp(&I)) {
    if (Op->Is == RingOp::Enter)
      return within(I.getOperand(0), windowOf(I.getOperandUse(0))) +
             Interval::point(Op->Bias);
    if (!Op->ModulusBits || Op->IsReady ||
        Op->Result.Max.bits() > Op->ModulusBits)
      return {0, Op->Result.Max};
    return {0, std::max<BigInt>(
                   unsignedOf(ringModulus(cast<CallInst>(I))).Max - 1, 0)};
  }
  return {0, BigInt::fromUnsigned(computeKnownBits(&I, DL).getMaxValue())};
}

} // namespace modfold
