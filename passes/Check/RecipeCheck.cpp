// Proves a recipe against its specification: first the range of each value, in
// order, and then the congruence of the result.

#include "modfold/Check/Check.h"
#include "modfold/Check/Polynomial.h"

using namespace llvm;

namespace modfold::check {

static bool isWellFormed(const KernelSpec &Spec, const Recipe &R) {
  if (R.NumOperands != Spec.OperandMax.size() ||
      R.NumOperands > R.Ranges.size())
    return false;
  BitVector Defined(R.Ranges.size());
  Defined.set(0, R.NumOperands);
  auto IsDefined = [&](unsigned V) { return V < Defined.size() && Defined[V]; };
  auto Define = [&](unsigned V) {
    return V < Defined.size() && !Defined[V] && Defined.set(V)[V];
  };
  for (const Step &S : R.Steps) {
    bool InputsExist =
        all_of(S.Terms,
               [&](const Term &T) { return all_of(T.Factors, IsDefined); }) &&
        ((S.Op != Step::Split && S.Op != Step::Difference) || IsDefined(S.X)) &&
        (S.Op != Step::Difference || IsDefined(S.Y)) &&
        (!S.Z || (Spec.isRunTime() && IsDefined(*S.Z)));
    if (!InputsExist || !Define(S.Out) || (S.Op != Step::Sum && !Define(S.Aux)))
      return false;
  }
  return IsDefined(R.Result) &&
         (!Spec.Quotient || (R.Remainder && IsDefined(*R.Remainder)));
}

namespace {

/// Proves the ranges of one step, given those of the steps before it.
class RangeProver {
public:
  RangeProver(const Recipe &R, unsigned Index)
      : R(R), S(R.Steps[Index]), Earlier(ArrayRef(R.Steps).take_front(Index)) {}

  bool prove() const;

private:
  static Variable variable(unsigned V) { return V + 1; }
  Polynomial value(unsigned V) const {
    return R.Ranges[V].isPoint() ? Polynomial(R.Ranges[V].Min)
                                 : Polynomial(1, variable(V));
  }
  Polynomial sum(const Step &Of) const {
    return sumOf(Of.Terms, [&](unsigned V) { return value(V); });
  }
  bool proveSum(const Polynomial &Sum, unsigned Scale) const;
  bool proveSplit() const;
  bool proveDifference() const;
  bool isNeverPositive(Polynomial P) const;
  bool isPlainlyNeverPositive(Polynomial P) const;

  const Recipe &R;
  const Step &S;
  ArrayRef<Step> Earlier;
};

} // namespace

bool RangeProver::prove() const {
  if (R.Ranges[S.Out].Min.isNegative() ||
      (S.Op != Step::Sum && R.Ranges[S.Aux].Min.isNegative()))
    return false;
  switch (S.Op) {
  case Step::Sum:
    return proveSum(sum(S), 0);
  case Step::Montgomery:
    return R.Ranges[S.Aux].contains(Interval::unsignedBits(S.Bits)) &&
           proveSum(sum(S) + value(S.Aux) * S.Constant, S.Bits);
  case Step::Split:
    return proveSplit();
  case Step::Difference:
    return proveDifference();
  }
  return false;
}

/// Proves that Sum / 2^Scale is in the range of the output, if it is whole.
bool RangeProver::proveSum(const Polynomial &Sum, unsigned Scale) const {
  const Interval &Claim = R.Ranges[S.Out];
  return isNeverPositive(Polynomial(((Claim.Min - 1) << Scale) + 1) - Sum) &&
         isNeverPositive(Sum - (((Claim.Max + 1) << Scale) - 1));
}

bool RangeProver::proveSplit() const {
  const Interval &X = R.Ranges[S.X];
  Interval High = {X.Min >> S.Bits, X.Max >> S.Bits};
  Interval Low = High.isPoint() ? Interval{X.Min.low(S.Bits), X.Max.low(S.Bits)}
                                : Interval::unsignedBits(S.Bits);
  return R.Ranges[S.Out].contains(Low) && R.Ranges[S.Aux].contains(High);
}

bool RangeProver::proveDifference() const {
  Interval Gap = R.Ranges[S.X] - R.Ranges[S.Y];
  auto Covers = [&](const Interval &Case, const BigInt &Aux) {
    std::optional<Interval> Part = Gap.intersect(Case);
    return !Part || (R.Ranges[S.Aux].contains(Interval::point(Aux)) &&
                     R.Ranges[S.Out].contains(
                         *Part + Interval::point(Aux * S.Constant)));
  };
  return (Gap.Max.isNegative() || Covers({0, Gap.Max}, 0)) &&
         (!Gap.Min.isNegative() || Covers({Gap.Min, -1}, 1));
}

/// Intervals forget that two values come from one, as X and Q do in Barrett's
/// X - M * Q. Writing each value in terms of earlier ones lets them cancel.
bool RangeProver::isNeverPositive(Polynomial P) const {
  if (isPlainlyNeverPositive(P))
    return true;
  for (const Step &Source : reverse(Earlier)) {
    bool IsSplit = Source.Op == Step::Split;
    if (!IsSplit && Source.Op != Step::Sum)
      continue;
    Variable V = variable(IsSplit ? Source.Aux : Source.Out);
    BigInt Weight = P.coefficient(V);
    if (Weight.isZero())
      continue;
    // P takes only integer values, so P < 1 is enough, at any scale.
    P -= Polynomial(Weight, V);
    if (IsSplit)
      P = P * BigInt::powerOfTwo(Source.Bits) - BigInt::ones(Source.Bits) +
          (value(Source.X) - value(Source.Out)) * Weight;
    else
      P += sum(Source) * Weight;
    if (isPlainlyNeverPositive(P))
      return true;
  }
  return false;
}

/// Uses intervals, except that the two parts of a split cannot both be at
/// their greatest when the whole is smaller than that.
bool RangeProver::isPlainlyNeverPositive(Polynomial P) const {
  for (const Step &Split : Earlier) {
    if (Split.Op != Step::Split)
      continue;
    BigInt LowWeight = P.coefficient(variable(Split.Out));
    BigInt HighWeight = P.coefficient(variable(Split.Aux));
    if (LowWeight <= 0 || HighWeight <= 0)
      continue;
    const BigInt &Whole = R.Ranges[Split.X].Max;
    BigInt High = Whole >> Split.Bits;
    P -= Polynomial(LowWeight, variable(Split.Out));
    P -= Polynomial(HighWeight, variable(Split.Aux));
    P +=
        std::max(LowWeight * Whole.low(Split.Bits) + HighWeight * High,
                 LowWeight * R.Ranges[Split.Out].Max + HighWeight * (High - 1));
  }
  std::optional<Interval> Range =
      P.range([&](Variable V) { return R.Ranges[V - 1]; });
  return Range && Range->Max <= 0;
}

/// 2^-Bits modulo an odd \p M.
static BigInt inversePowerOfTwo(unsigned Bits, const BigInt &M) {
  if (!Bits)
    return 1;
  BigInt Root = inversePowerOfTwo(Bits / 2, M);
  return Root * Root * (Bits % 2 ? (M + 1) >> 1 : 1) % M;
}

/// Writes every value as a polynomial in the operands and the steps' Aux
/// values: exactly, or after a Montgomery step, modulo M.
static std::vector<Polynomial> expand(const Recipe &R, const BigInt &M) {
  std::vector<Polynomial> Values;
  for (auto [Number, Range] : enumerate(R.Ranges))
    Values.push_back(Range.isPoint() ? Polynomial(Range.Min)
                                     : Polynomial(1, Number + 1));
  for (const Step &S : R.Steps) {
    Polynomial Sum = sumOf(S.Terms, [&](unsigned V) { return Values[V]; });
    if (S.Op == Step::Montgomery)
      Sum = (Sum + Values[S.Aux] * S.Constant) * inversePowerOfTwo(S.Bits, M);
    else if (S.Op == Step::Split)
      Sum = Values[S.X] - Values[S.Aux] * BigInt::powerOfTwo(S.Bits);
    else if (S.Op == Step::Difference)
      Sum = Values[S.X] - Values[S.Y] + Values[S.Aux] * S.Constant;
    Values[S.Out] = Sum;
  }
  return Values;
}

static Flaw checkResult(const KernelSpec &Spec, const Recipe &R) {
  const BigInt &M = Spec.Modulus;
  bool Halves =
      any_of(Spec.Terms, std::mem_fn(&Term::OverR)) ||
      any_of(R.Steps, [](const Step &S) { return S.Op == Step::Montgomery; });
  if (Halves && (!M.isOdd() || Spec.Quotient))
    return "the recipe divides by a power of two that has no inverse";

  std::vector<Polynomial> Values = expand(R, M);
  Polynomial Wanted;
  for (const Term &T : Spec.Terms)
    Wanted += sumOf(T, [&](unsigned V) { return Values[V]; }) *
              inversePowerOfTwo(T.OverR ? Spec.RBits : 0, M);

  if (!Spec.Quotient && !(Values[R.Result] - Wanted).isMultipleOf(M))
    return "the result is not congruent to the specification";
  if (Spec.Quotient &&
      (!(Values[R.Result] * M + Values[*R.Remainder] - Wanted).isZero() ||
       R.Ranges[*R.Remainder].Max >= M))
    return "the result is not the quotient";

  BigInt Max = R.Ranges[R.Result].Max;
  if (Spec.Quotient)
    if (std::optional<Interval> Sum =
            Wanted.range([&](Variable V) { return R.Ranges[V - 1]; }))
      Max = std::min(Max, Sum->Max / M);
  if (Max > R.ResultMax || R.ResultMax > Spec.Limit)
    return "the result may pass its limit";
  return std::nullopt;
}

Flaw checkRecipe(const KernelSpec &Spec, const Recipe &R) {
  if (!isWellFormed(Spec, R))
    return "the recipe is malformed";
  for (auto [Max, Range] : zip_first(Spec.OperandMax, R.Ranges))
    if (!Range.Min.isZero() || Range.Max < Max)
      return "an operand may leave its range";
  if (Spec.isRunTime())
    return checkRunTimeSteps(Spec, R);
  for (unsigned Index = 0; Index < R.Steps.size(); ++Index)
    if (!RangeProver(R, Index).prove())
      return "step " + std::to_string(Index) + " may leave its range";
  return checkResult(Spec, R);
}

} // namespace modfold::check
