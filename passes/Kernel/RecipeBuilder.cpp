#include "modfold/Kernel/RecipeBuilder.h"

using namespace llvm;

namespace modfold {

RecipeBuilder::RecipeBuilder(ArrayRef<BigInt> OperandMax) {
  R.NumOperands = OperandMax.size();
  for (const BigInt &Max : OperandMax)
    define({0, Max});
}

Interval RecipeBuilder::range(ArrayRef<Term> Terms) const {
  Interval Sum;
  for (const Term &T : Terms) {
    Interval Product = Interval::point(T.Coefficient);
    for (unsigned Factor : T.Factors) {
      Product.Min *= R.Ranges[Factor].Min;
      Product.Max *= R.Ranges[Factor].Max;
    }
    if (T.Coefficient.isNegative())
      std::swap(Product.Min, Product.Max);
    Sum = Sum + Product;
  }
  return Sum;
}

Recipe RecipeBuilder::finish(unsigned Result) const {
  Recipe Finished = R;
  Finished.Result = Result;
  Finished.ResultMax = max(Result);
  return Finished;
}

unsigned RecipeBuilder::define(const Interval &Range) {
  R.Ranges.push_back(Range);
  return R.Ranges.size() - 1;
}

RecipeBuilder::Outputs RecipeBuilder::append(Step S, const BigInt &OutMax,
                                             const BigInt &AuxMax) {
  S.Out = define({0, OutMax});
  S.Aux = define({0, AuxMax});
  const Step &Added = R.Steps.emplace_back(std::move(S));
  return {Added.Out, Added.Aux};
}

unsigned RecipeBuilder::constant(const BigInt &Value) {
  return sum(Term{Value, {}});
}

unsigned RecipeBuilder::sum(ArrayRef<Term> Terms,
                            const std::optional<BigInt> &Max) {
  if (Terms.size() == 1 && Terms[0].Coefficient == 1 &&
      Terms[0].Factors.size() == 1)
    return Terms[0].Factors[0];
  Step S;
  S.Terms.assign(Terms.begin(), Terms.end());
  S.Out = define(Max ? Interval{0, *Max} : range(Terms));
  return R.Steps.emplace_back(std::move(S)).Out;
}

RecipeBuilder::Outputs RecipeBuilder::split(unsigned X, unsigned Bits) {
  return append({Step::Split, {}, X, 0, Bits},
                std::min(max(X), BigInt::ones(Bits)), max(X) >> Bits);
}

RecipeBuilder::Outputs RecipeBuilder::difference(unsigned X, unsigned Y,
                                                 const BigInt &Correction) {
  return append({Step::Difference, {}, X, Y, 0, Correction},
                std::max(max(X) - R.Ranges[Y].Min, Correction - 1), 1);
}

RecipeBuilder::Outputs RecipeBuilder::differenceBy(unsigned X, unsigned Y,
                                                   unsigned Z) {
  return append({Step::Difference, {}, X, Y, 0, 0, 0, 0, Z},
                std::max(max(X), max(Z) - 1), 1);
}

unsigned RecipeBuilder::cancel(unsigned X, unsigned Bits, unsigned Low) {
  unsigned High = split(X, Bits).second;
  R.Steps.back().Z = Low;
  return High;
}

unsigned RecipeBuilder::montgomery(ArrayRef<Term> Terms, unsigned Bits,
                                   const BigInt &M) {
  BigInt QMax = BigInt::ones(Bits);
  return append({Step::Montgomery, SmallVector<Term, 2>(Terms), 0, 0, Bits, M},
                (range(Terms).Max + QMax * M) >> Bits, QMax)
      .first;
}

unsigned RecipeBuilder::fold(unsigned X, unsigned Bits, const BigInt &M,
                             bool ByDigits) {
  auto [Low, High] = split(X, Bits);
  BigInt C = BigInt::powerOfTwo(Bits) % M;
  SmallVector<Term> Terms = {{1, {Low}}};
  if (ByDigits)
    for (SignedDigit Digit : signedDigits(C))
      Terms.push_back(
          {BigInt(Digit.Negative ? -1 : 1) << Digit.Position, {High}});
  else if (!C.isZero())
    Terms.push_back({C, {High}});
  // Both parts are not at their maxima at once, unless X's low bits are ones.
  return sum(Terms, C * max(High) + std::max(max(X).low(Bits), max(Low) - C));
}

unsigned RecipeBuilder::foldLimbs(unsigned X, unsigned Bits, const BigInt &M,
                                  unsigned LimbBits) {
  SmallVector<Term> Terms;
  BigInt Weight = 1;
  for (unsigned Length = Bits; max(X).bits() > Length; Length = LimbBits) {
    auto [Low, High] = split(X, Length);
    Terms.push_back({Weight, {Low}});
    Weight = (Weight << Length) % M;
    X = High;
  }
  Terms.push_back({Weight, {X}});
  return sum(Terms);
}

unsigned RecipeBuilder::shoup(unsigned X, const BigInt &Factor, const BigInt &M,
                              unsigned Bits) {
  BigInt Scaled = Factor << Bits;
  unsigned Q = split(sum(Term{Scaled / M, {X}}), Bits).second;
  return sum({{Factor, {X}}, {-M, {Q}}},
             (max(X) * (Scaled % M) + M * BigInt::ones(Bits)) >> Bits);
}

unsigned RecipeBuilder::halve(unsigned X, const BigInt &M) {
  auto [Low, High] = split(X, 1);
  BigInt Half = (M + 1) >> 1;
  // The greatest X may be even.
  return sum({{1, {High}}, {Half, {Low}}}, ((max(X) - 1) >> 1) + Half);
}

RecipeBuilder::Outputs RecipeBuilder::barrett(unsigned X, const BigInt &M,
                                              BarrettShape Shape) {
  unsigned Precision = Shape.Dropped + Shape.Shift;
  BigInt Scale = BigInt::powerOfTwo(Precision),
         Mu = Scale / M + int(Shape.IsExact);
  unsigned Top = Shape.Dropped ? split(X, Shape.Dropped).second : X;
  unsigned Q = split(sum(Term{Mu, {Top}}), Shape.Shift).second;
  if (Shape.IsExact)
    return {sum({{1, {X}}, {-M, {Q}}}, M - 1), Q};
  // What rounding mu, X and the quotient can each leave behind, times Scale.
  BigInt Error = max(X) * (Scale - Mu * M) +
                 M * Mu * BigInt::ones(Shape.Dropped) +
                 (M * BigInt::ones(Shape.Shift) << Shape.Dropped);
  return {sum({{1, {X}}, {-M, {Q}}}, Error >> Precision), Q};
}

RecipeBuilder::Outputs RecipeBuilder::subtractIfAble(unsigned X,
                                                     const BigInt &Amount) {
  return difference(X, constant(Amount), Amount);
}

} // namespace modfold
