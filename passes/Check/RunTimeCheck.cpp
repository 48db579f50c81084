// Proves a recipe whose modulus m is an operand, for every m from 1 to its
// maximum. Each value gets a bound above and below that is a straight line in
// m. Sums of products of rising lines are convex, so their chords bound them,
// and lines are compared at their two ends.

#include "modfold/Check/Check.h"
#include "modfold/Check/Polynomial.h"

using namespace llvm;

namespace modfold::check {
namespace {

/// Its heights at the least m and at the greatest, in fixed point.
using Line = std::array<BigInt, 2>;

/// Multiples of values and of powers of m, which may be negative powers.
using Laurent = std::map<std::pair<Variable, int>, BigInt>;

class RunTimeProver {
public:
  RunTimeProver(const KernelSpec &Spec, const Recipe &R)
      : Spec(Spec), R(R), M(Spec.OperandMax.size() - 1),
        Fraction(Spec.RBits + max_element(Spec.OperandMax)->bits()),
        Upper(R.Ranges.size()), Lower(R.Ranges.size()),
        Makers(R.Ranges.size()) {}
  Flaw run();

private:
  static Variable variable(unsigned V) { return V + 1; }
  Line line(const BigInt &Times, const BigInt &Plus) const {
    return {(Times + Plus) << Fraction, (Times * Spec.OperandMax[M] + Plus)
                                            << Fraction};
  }
  static bool isAtMost(const Line &A, const Line &B) {
    return A[0] <= B[0] && A[1] <= B[1];
  }
  Line boundOf(ArrayRef<Term> Terms, bool IsUpper) const;
  bool isShoup(const Step &S) const;
  Laurent lowBits(unsigned V, unsigned Bits) const;
  bool cancels(const Step &S) const;
  bool settle(unsigned V, Line Above, const BigInt &Max);
  bool proveRanges(const Step &S);

  Polynomial value(unsigned V) const;
  bool vanishes(Polynomial Goal) const;
  Flaw proveResult() const;

  const KernelSpec &Spec;
  const Recipe &R;
  unsigned M, Fraction;
  std::vector<Line> Upper, Lower;
  std::vector<const Step *> Makers;
};

} // namespace

Line RunTimeProver::boundOf(ArrayRef<Term> Terms, bool IsUpper) const {
  Line Sum;
  for (const Term &T : Terms)
    for (unsigned End : {0, 1}) {
      bool WantsMost = IsUpper != T.Coefficient.isNegative();
      BigInt Product = BigInt::powerOfTwo(Fraction);
      for (unsigned X : T.Factors)
        Product = WantsMost ? -(-Product * Upper[X][End] >> Fraction)
                  : T.Factors.size() == 1 ? Lower[X][End]
                                          : 0;
      Sum[End] += T.Coefficient * Product;
    }
  return Sum;
}

/// Whether \p S is x * y - m * (x * q >> b), where q is the quotient of y and x
/// is below 2^b. With r = y * 2^b - q * m, which lies in [0, m], 2^b times that
/// is x * r + m * (x * q mod 2^b). So it lies in [0, 2m).
bool RunTimeProver::isShoup(const Step &S) const {
  if (S.Terms.size() != 2 || S.Terms[0].Coefficient != 1 ||
      S.Terms[0].Factors.empty() || S.Terms[0].Factors.size() > 2 ||
      S.Terms[1].Coefficient != -1 || S.Terms[1].Factors.size() != 2 ||
      S.Terms[1].Factors[0] != M)
    return false;
  unsigned X = S.Terms[0].Factors.front(), Y = S.Terms[0].Factors.back();
  std::optional<unsigned> Q = S.Terms[0].Factors.size() == 1
                                  ? Spec.operandWith(Role::Ratio)
                              : Y < M && Spec.Roles[Y] == Role::Factor
                                  ? Spec.operandWith(Role::Quotient, Y)
                                  : std::nullopt;
  const Step *Split = Makers[S.Terms[1].Factors[1]];
  if (!Q || !Split || Split->Op != Step::Split ||
      Split->Aux != S.Terms[1].Factors[1])
    return false;
  const Step *Product = Makers[Split->X];
  return Split->Bits == Spec.OperandMax[*Q].bits() &&
         R.Ranges[X].Max.bits() <= Split->Bits && Product &&
         Product->Op == Step::Sum && Product->Terms.size() == 1 &&
         Product->Terms[0].Coefficient == 1 &&
         equal(Product->Terms[0].Factors, ArrayRef({X, *Q}));
}

/// What \p V is modulo 2^Bits.
Laurent RunTimeProver::lowBits(unsigned V, unsigned Bits) const {
  Laurent Itself = {{{variable(V), 0}, 1}};
  const Step *S = Makers[V];
  if (!S) {
    Role Is = Spec.Roles[V];
    if (Is == Role::Modulus)
      return {{{One, 1}, 1}};
    bool Inverts = (Is == Role::Inverse || Is == Role::NegatedInverse) &&
                   Spec.OperandMax[V].bits() >= Bits;
    return Inverts ? Laurent{{{One, -1}, Is == Role::Inverse ? 1 : -1}}
                   : Itself;
  }
  if (S->Op == Step::Split && S->Out == V && S->Bits >= Bits)
    return lowBits(S->X, Bits);
  if (S->Op != Step::Sum)
    return Itself;
  Laurent Sum;
  for (const Term &T : S->Terms) {
    Laurent Product = {{{One, 0}, T.Coefficient}};
    for (unsigned X : T.Factors) {
      Laurent Factor = lowBits(X, Bits);
      for (const auto &[Left, A] : std::exchange(Product, {}))
        for (const auto &[Right, B] : Factor) {
          if (Left.first != One && Right.first != One)
            return Itself;
          Product[{Left.first + Right.first, Left.second + Right.second}] +=
              A * B;
        }
    }
    for (const auto &[Key, Coefficient] : Product)
      Sum[Key] += Coefficient;
  }
  return Sum;
}

/// Two numbers below 2^Bits are equal if they are congruent.
bool RunTimeProver::cancels(const Step &S) const {
  Laurent Difference = lowBits(S.X, S.Bits);
  for (const auto &[Key, Coefficient] : lowBits(*S.Z, S.Bits))
    Difference[Key] -= Coefficient;
  return R.Ranges[*S.Z].Max.bits() <= S.Bits &&
         all_of(make_second_range(Difference),
                [&](const BigInt &X) { return X.low(S.Bits).isZero(); });
}

/// Checks the recipe's claims on \p V, which is at most \p Above and \p Max.
bool RunTimeProver::settle(unsigned V, Line Above, const BigInt &Max) {
  if (auto Claim = R.Multiples.find(V); Claim != R.Multiples.end()) {
    // A whole number that is below k * m is at most k * m - 1.
    if (!isAtMost({Above[0] + 1, Above[1] + 1}, line(Claim->second, 0)))
      return false;
    Above = line(Claim->second, -1);
  }
  Upper[V] = {Above[0], std::max(Above[0], Above[1])};
  const Interval &Range = R.Ranges[V];
  return !Range.Min.isNegative() && !Above[0].isNegative() &&
         Range.Min << Fraction <= std::min(Lower[V][0], Lower[V][1]) &&
         Range.Max >= std::min(Max, Upper[V][1] >> Fraction);
}

bool RunTimeProver::proveRanges(const Step &S) {
  Makers[S.Out] = &S;
  if (S.Op == Step::Sum) {
    std::optional<Interval> Sum =
        sumOf(S.Terms, [](unsigned V) {
          return Polynomial(1, variable(V));
        }).range([&](Variable V) { return R.Ranges[V - 1]; });
    if (!Sum)
      return false;
    if (isShoup(S))
      return settle(S.Out, line(2, -1), Sum->Max);
    Lower[S.Out] = boundOf(S.Terms, /*IsUpper=*/false);
    return isAtMost({}, Lower[S.Out]) &&
           settle(S.Out, boundOf(S.Terms, /*IsUpper=*/true), Sum->Max);
  }

  Makers[S.Aux] = &S;
  const Line &X = Upper[S.X];
  const BigInt &Max = R.Ranges[S.X].Max;
  if (S.Op == Step::Split) {
    BigInt LowMax = std::min(Max, BigInt::ones(S.Bits));
    return (!S.Z || cancels(S)) && settle(S.Out, line(0, LowMax), LowMax) &&
           settle(S.Aux, {-(-X[0] >> S.Bits), -(-X[1] >> S.Bits)},
                  Max >> S.Bits);
  }
  if (S.Op != Step::Difference || !S.Z ||
      (S.Z != S.Y && !isAtMost(Upper[S.Y], Lower[*S.Z])))
    return false;
  Line Either;
  for (unsigned End : {0, 1})
    Either[End] = std::max(X[End] - Lower[S.Y][End],
                           Upper[*S.Z][End] - BigInt::powerOfTwo(Fraction));
  return settle(S.Aux, line(0, 1), 1) &&
         settle(S.Out, Either, std::max(Max, R.Ranges[*S.Z].Max - 1));
}

/// In a congruence, a multiple of m counts as zero.
Polynomial RunTimeProver::value(unsigned V) const {
  auto IsMultiple = [&](const Term &T) { return is_contained(T.Factors, M); };
  const Step *S = Makers[V];
  if (!Spec.Quotient &&
      (V == M || (S && S->Op == Step::Sum && all_of(S->Terms, IsMultiple))))
    return {};
  return {1, variable(V)};
}

/// Substitutes the steps into \p Goal, last first.
bool RunTimeProver::vanishes(Polynomial Goal) const {
  auto Substitute = [&](unsigned V, const Polynomial &By) {
    for (Polynomial Rest; !(Rest = Goal.takeCofactor(variable(V))).isZero();)
      Goal.addProduct(Rest, By);
  };
  for (const Step &S : reverse(R.Steps)) {
    BigInt Scale = BigInt::powerOfTwo(S.Bits);
    if (S.Op == Step::Sum) {
      Substitute(S.Out, sumOf(S.Terms, [&](unsigned V) { return value(V); }));
      continue;
    }
    Substitute(S.Out, S.Op == Step::Split ? value(S.X) - value(S.Aux) * Scale
                                          : value(S.X) - value(S.Y) +
                                                value(S.Aux) * value(*S.Z));
    if (S.Op == Step::Split && S.Z)
      Goal.addProduct(Goal.coefficient(variable(S.Aux)) / Scale,
                      value(S.X) - value(*S.Z) - value(S.Aux) * Scale);
  }
  return Goal.isZero();
}

Flaw RunTimeProver::proveResult() const {
  // Both sides are multiplied by R, which has an inverse if m is odd.
  BigInt Radix = BigInt::powerOfTwo(Spec.RBits);
  if (Spec.RBits &&
      (Spec.Quotient || (!Spec.operandWith(Role::Inverse) &&
                         !Spec.operandWith(Role::NegatedInverse))))
    return "the recipe divides by a power of two that has no inverse";
  Polynomial Wanted;
  for (const Term &T : Spec.Terms)
    Wanted +=
        sumOf(T, [&](unsigned V) { return value(V); }) * (T.OverR ? 1 : Radix);
  if (R.Ranges[R.Result].Max > R.ResultMax || R.ResultMax > Spec.Limit)
    return "the result may pass its limit";
  if (!Spec.Quotient) {
    if (!isAtMost(Upper[R.Result], line(Spec.multipleIn(R.ResultMax), -1)))
      return "the result may pass its limit";
    if (!vanishes(value(R.Result) * Radix - Wanted))
      return "the result is not congruent to the specification";
    return std::nullopt;
  }

  // The result is the low part of the quotient, which has no other part.
  const Step *Cut = Makers[R.Result];
  if (!Cut || Cut->Op != Step::Split || Cut->Out != R.Result ||
      !isAtMost(Upper[*R.Remainder], line(1, -1)) ||
      !isAtMost(boundOf(Spec.Terms, /*IsUpper=*/true),
                line(BigInt::powerOfTwo(Cut->Bits), -1)) ||
      !vanishes(value(Cut->X) * value(M) + value(*R.Remainder) - Wanted))
    return "the result is not the quotient";
  return std::nullopt;
}

Flaw RunTimeProver::run() {
  if (Spec.Roles.size() != R.NumOperands ||
      Spec.operandWith(Role::Modulus) != M ||
      Spec.OperandMax[M] >= Spec.Modulus)
    return "the recipe is malformed";
  for (auto [V, Is, Max] : enumerate(Spec.Roles, Spec.OperandMax))
    Upper[V] = Is == Role::Residue || Is == Role::Factor
                   ? line(Max / Spec.Modulus + 1, -1)
                   : line(0, Max);
  Upper[M] = Lower[M] = line(1, 0);
  for (auto [Index, S] : enumerate(R.Steps))
    if (!proveRanges(S))
      return "step " + std::to_string(Index) + " may leave its range";
  return proveResult();
}

Flaw checkRunTimeSteps(const KernelSpec &Spec, const Recipe &R) {
  return RunTimeProver(Spec, R).run();
}

} // namespace modfold::check
