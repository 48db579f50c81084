#include "modfold/Analysis/Correction.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold {

/// The most instructions that are expanded in search of a cancellation.
static constexpr unsigned MaxExpansions = 16;

ICmpInst *correctingCompare(Value *V, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth)
    return nullptr;
  if (isa<SelectInst, ZExtInst, SExtInst>(I))
    if (auto *Compare = dyn_cast<ICmpInst>(I->getOperand(0)))
      return Compare->getOperand(0)->getType()->isIntegerTy() &&
                     (widthOf(Compare->getOperand(0)) >= NarrowBits ||
                      isWordArithmetic(*I->getFunction())) &&
                     (Compare->isRelational() ||
                      isa<ConstantInt>(Compare->getOperand(1)))
                 ? Compare
                 : nullptr;
  if (!is_contained({Instruction::Add, Instruction::Sub, Instruction::And},
                    I->getOpcode()) &&
      !isa<TruncInst>(I))
    return nullptr;
  for (Value *Operand : I->operands())
    if (ICmpInst *Compare = correctingCompare(Operand, Depth - 1))
      return Compare;
  return nullptr;
}

namespace {

/// A linear combination modulo 2^Bits, given the outcome of a comparison.
struct Combination {
  const Ranges &R;
  ICmpInst *Compare;
  bool Outcome;
  unsigned Bits;
  SmallVector<std::pair<Value *, BigInt>> Terms;
  BigInt Constant;
  /// If not null, its multiples are counted apart.
  Value *Modulus = nullptr;
  BigInt Multiples;

  Value *chosenArm(Value *V) const {
    auto *Select = dyn_cast<SelectInst>(V);
    return Select && Select->getCondition() == Compare
               ? Select->getOperand(Outcome ? 1 : 2)
               : nullptr;
  }

  void add(Value *V, const BigInt &Coefficient) {
    if (std::optional<BigInt> Known = constantValue(V)) {
      Constant += Coefficient * *Known;
      return;
    }
    if (stripExtensions(V) == Modulus &&
        (widthOf(V) >= Bits || !R.of(V).Min.isNegative())) {
      Multiples += Coefficient;
      return;
    }
    auto *It = find_if(Terms, [&](const auto &T) { return T.first == V; });
    if (It == Terms.end())
      It = &Terms.emplace_back(V, 0);
    It->second += Coefficient;
    if (It->second.isZero())
      Terms.erase(It);
  }

  bool expand(Value *V, const BigInt &Coefficient) {
    bool IsWideEnough = widthOf(V) >= Bits;
    if (Value *Arm = chosenArm(V); Arm && IsWideEnough) {
      add(Arm, Coefficient);
      return true;
    }
    if (isa<ZExtInst, SExtInst>(V) && IsWideEnough &&
        cast<Instruction>(V)->getOperand(0) == Compare) {
      Constant += Coefficient * (isa<SExtInst>(V) ? -int(Outcome) : Outcome);
      return true;
    }
    std::optional<WrappingPolynomial> Wrapping = wrappingPolynomial(V);
    std::optional<Polynomial> Sum =
        Wrapping && Wrapping->Bits >= Bits ? Wrapping->Sum : R.definition(V);
    if (!Sum || !Sum->isLinear())
      return false;
    Constant += Coefficient * Sum->Constant;
    for (const Monomial &M : Sum->Monomials)
      add(M.Factors[0], Coefficient * M.Coefficient);
    return true;
  }

  /// Starts from the low bits of the arm of \p V that the outcome chooses.
  void addChosen(Value *V) {
    for (Value *Next = V; Next; Next = chosenArm(V)) {
      LowBits Low = lowBitsOf(Next);
      Bits = std::min(Bits, Low.Bits);
      V = Low.Source;
    }
    add(V, 1);
  }

  /// Expands the latest value first, for no earlier one can cancel it.
  bool cancels() {
    for (unsigned Step = 0; Step < MaxExpansions && !Terms.empty(); ++Step) {
      auto *Latest = max_element(Terms, [&](const auto &A, const auto &B) {
        return R.order(A.first) < R.order(B.first);
      });
      auto [V, Coefficient] = *Latest;
      Terms.erase(Latest);
      if (!expand(V, Coefficient))
        return false;
    }
    return Terms.empty();
  }
};

struct Comparison {
  Value *Left, *Right;
  CmpInst::Predicate Holds;

  Comparison swapped() const {
    return {Right, Left, CmpInst::getSwappedPredicate(Holds)};
  }
  Interval window() const {
    return CmpInst::isSigned(Holds) ? Interval::signedBits(widthOf(Left))
                                    : Interval::unsignedBits(widthOf(Left));
  }
};

} // namespace

/// LLVM turns x + p >= p into the unsigned x < -p, which tests the sign of x.
static Comparison read(const ICmpInst &Compare, const Ranges &R) {
  Comparison C{Compare.getOperand(0), Compare.getOperand(1),
               Compare.getPredicate()};
  std::optional<BigInt> Limit = constantValue(C.Right);
  Interval X = R.of(C.Left);
  if (!Limit || !Compare.isUnsigned() || !X.Min.isNegative() ||
      X.Max >= *Limit ||
      X.Min + BigInt::powerOfTwo(widthOf(C.Left)) <= *Limit ||
      !Interval::signedBits(widthOf(C.Left)).contains(X))
    return C;
  bool IsBelow = ICmpInst::isLT(C.Holds) || ICmpInst::isLE(C.Holds);
  return {C.Left, Constant::getNullValue(C.Left->getType()),
          IsBelow ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLT};
}

/// The part of \p Difference for which \p Predicate holds against zero.
static std::optional<Interval> satisfying(CmpInst::Predicate Predicate,
                                          Interval Difference) {
  int Margin = CmpInst::isStrictPredicate(Predicate);
  if (Predicate == ICmpInst::ICMP_EQ)
    return Difference.intersect(Interval::point(0));
  if (Predicate == ICmpInst::ICMP_NE)
    Difference = Difference + Interval{Difference.Min.isZero(),
                                       -int(Difference.Max.isZero())};
  else if (ICmpInst::isGT(Predicate) || ICmpInst::isGE(Predicate))
    Difference.Min = std::max<BigInt>(Difference.Min, Margin);
  else
    Difference.Max = std::min<BigInt>(Difference.Max, -Margin);
  if (Difference.Max < Difference.Min)
    return std::nullopt;
  return Difference;
}

/// \p I as the difference that \p C tests, plus a constant for each outcome.
static std::optional<Correction> asDifference(Instruction &I, ICmpInst *Compare,
                                              const Comparison &C,
                                              bool IsSigned, const Ranges &R) {
  auto [Left, Right, Holds] = C;
  unsigned Width = widthOf(Left);
  Interval Window = C.window();
  std::optional<BigInt> LeftOffset = offsetBetween(R.of(Left), Window, Width),
                        RightOffset = offsetBetween(R.of(Right), Window, Width);

  Correction Result{Left, Right, CmpInst::isSigned(Holds)};
  Result.Difference = R.within(Left, Window) - R.within(Right, Window);
  std::optional<Interval> Range;
  for (bool Outcome : {true, false}) {
    Combination Sum{R, Compare, Outcome, widthOf(&I)};
    Sum.addChosen(&I);
    if (Sum.Bits > Width && (!LeftOffset || !RightOffset))
      return std::nullopt;
    std::optional<Interval> Part =
        satisfying(Outcome ? Holds : CmpInst::getInversePredicate(Holds),
                   Result.Difference);
    if (Part && Part->isPoint() && Sum.Terms.empty() &&
        Result.Difference.Max - Result.Difference.Min > 1) {
      // As in x == 0 ? 0 : p - x, the outcome settles the difference.
      Sum.Constant -= Part->Min;
    } else {
      Sum.Constant += RightOffset.value_or(0) - LeftOffset.value_or(0);
      Sum.add(Left, -1);
      Sum.add(Right, 1);
    }
    if (!Sum.cancels())
      return std::nullopt;

    BigInt &Added = Outcome ? Result.IfTrue : Result.IfFalse;
    Added = Sum.Constant;
    if (!Part)
      continue;
    // Fewer bits than the value has are extended with zeros.
    std::optional<BigInt> Offset = offsetBetween(
        *Part + Interval::point(Added),
        IsSigned && Sum.Bits == widthOf(&I) ? Interval::signedBits(Sum.Bits)
                                            : Interval::unsignedBits(Sum.Bits),
        Sum.Bits);
    if (!Offset)
      return std::nullopt;
    Added += *Offset;
    Interval Arm = *Part + Interval::point(Added);
    Range = Range ? Range->hull(Arm) : Arm;
  }
  if (!Range)
    return std::nullopt;
  Result.Range = *Range;
  return Result;
}

std::optional<Correction> findCorrection(Instruction &I, const Ranges &R) {
  ICmpInst *Compare = correctingCompare(&I);
  if (!Compare)
    return std::nullopt;
  Comparison C = read(*Compare, R);
  for (const Comparison &Way : {C, C.swapped()}) {
    std::optional<Correction> Found =
        asDifference(I, Compare, Way, /*IsSigned=*/false, R);
    if (Found && Found->Range.Max.bits() < widthOf(&I))
      return Found;
    // A value that may have its top bit set may really lie around zero.
    std::optional<Correction> Centred =
        asDifference(I, Compare, Way, /*IsSigned=*/true, R);
    auto Span = [](const Correction &X) { return X.Range.Max - X.Range.Min; };
    if (Centred && (!Found || Span(*Centred) < Span(*Found)))
      return Centred;
    if (Found)
      return Found;
  }
  return std::nullopt;
}

std::optional<RunTimeCorrection> findRunTimeCorrection(Instruction &I,
                                                       const Ranges &R) {
  ICmpInst *Compare = correctingCompare(&I);
  if (!Compare || Compare->isEquality())
    return std::nullopt;
  // Read the comparison as Left - Right < 0, or as its opposite.
  Comparison C = read(*Compare, R);
  if (ICmpInst::isGT(C.Holds) || ICmpInst::isLE(C.Holds))
    C = C.swapped();
  auto [Left, Right, Predicate] = C;
  if (!C.window().contains(R.of(Left).hull(R.of(Right))))
    return std::nullopt;

  Polynomial Difference;
  R.addExpanded(Difference, Left, 1, /*Depth=*/4);
  R.addExpanded(Difference, Right, -1, /*Depth=*/4);
  RunTimeCorrection Result{};
  for (const Monomial &M : Difference.Monomials)
    if (Value *Modulus = R.modulusAbove(M.Factors[0]))
      Result.Modulus = Modulus;
  BigInt Multiples, Added, Subtracted;
  for (const Monomial &M : Difference.Monomials) {
    Value *V = M.Factors[0];
    if (stripExtensions(V) == Result.Modulus && !R.of(V).Min.isNegative()) {
      Multiples += M.Coefficient;
    } else if (Result.Modulus && R.modulusAbove(V) == Result.Modulus) {
      (M.Coefficient.isNegative() ? Subtracted : Added) += M.Coefficient.abs();
      Result.Dividend.Monomials.push_back(M);
    } else {
      return std::nullopt;
    }
  }
  // The difference must lie in [-m, m).
  if (!Result.Modulus || !Difference.Constant.isZero() ||
      std::max<BigInt>(Added, 1) + Multiples > 1 || Multiples - Subtracted < -1)
    return std::nullopt;

  for (bool Outcome : {true, false}) {
    Combination Sum{R, Compare, Outcome, widthOf(&I)};
    Sum.Modulus = Result.Modulus;
    Sum.addChosen(&I);
    Sum.add(Left, -1);
    Sum.add(Right, 1);
    bool IsNegative = Outcome == CmpInst::isStrictPredicate(Predicate);
    if (Sum.Bits < widthOf(Result.Modulus) || !Sum.cancels() ||
        !Sum.Constant.low(Sum.Bits).isZero() || Sum.Multiples != IsNegative)
      return std::nullopt;
  }
  Result.Dividend.add(Multiples + 1, Result.Modulus);
  return Result;
}

} // namespace modfold
