// Turns a specification's terms into one value that is congruent to their sum
// and not negative, in a few ways, and leaves the rest to settle().

#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Kernel/FullRadix.h"
#include "modfold/Kernel/ReducedRadix.h"
#include "modfold/Kernel/RunTime.h"
#include "modfold/Kernel/Settle.h"
#include <functional>
#include <map>

using namespace llvm;

namespace modfold {
namespace {

using TermList = SmallVector<Term, 4>;

/// The ways to keep a sum from going negative.
enum class Negation {
  /// x - y becomes x + kM - y.
  Offset,
  /// x - y becomes x - y, plus kM if that borrows.
  Borrow,
  /// x - y * z becomes x + y * (kM - z), so all products share one total.
  Factor,
  /// x + y becomes x - (M - y), plus M if that borrows: no carry word.
  Complement,
  /// As Offset, but one term at a time, with a correction wherever the next
  /// addition could carry. That suits lanes, which have a minimum and no flags.
  Stepwise,
};

/// The greatest coefficient that is taken as repeated additions.
constexpr int64_t MaxRepeats = 4;

bool isNegative(const Term &T) { return T.Coefficient.isNegative(); }
bool isProduct(const Term &T) { return T.Factors.size() == 2; }

class Drafter {
public:
  Drafter(const KernelSpec &Spec, const Pricing &On)
      : B(Spec.OperandMax), Spec(Spec), M(Spec.Modulus), On(On),
        LimbBits(On.LimbBits) {}

  bool applies(Negation Way, ArrayRef<Term> Terms) const;
  void halveFactors(MutableArrayRef<Term> Terms);
  void removeBias(TermList &Terms);
  bool useShoup(MutableArrayRef<Term> Terms);
  Recipe exact(ArrayRef<Term> Terms);
  Recipe wrapping(ArrayRef<Term> Terms);
  Recipe quotient(ArrayRef<Term> Terms);
  Draft congruent(ArrayRef<Term> Terms, Negation Way);

private:
  unsigned limbs(const BigInt &X) const {
    return divideCeil(X.bits(), LimbBits);
  }
  BigInt multipleAbove(const BigInt &X) const;
  TermList withUnitProducts(ArrayRef<Term> Terms);
  TermList withNegatedFactors(ArrayRef<Term> Terms);
  unsigned stepwiseSum(ArrayRef<Term> Terms);
  unsigned signedSum(ArrayRef<Term> Terms, Negation Way);
  bool dividesOneWord(ArrayRef<Term> Terms) const;
  TermList divideByR(TermList Terms, Negation Way);

  RecipeBuilder B;
  const KernelSpec &Spec;
  const BigInt &M;
  const Pricing &On;
  unsigned LimbBits;
};

/// A multiple of M that is at least \p X. For a long X it ends in zero limbs,
/// which cost nothing to add, and may be up to 2^Slack times too great.
BigInt Drafter::multipleAbove(const BigInt &X) const {
  unsigned Slack = LimbBits / 8;
  unsigned Excess = std::max(X.bits() + Slack, M.bits()) - M.bits();
  BigInt Unit = M << alignDown(Excess, LimbBits);
  return (X + Unit - 1) / Unit * Unit;
}

/// Moves each product's coefficient onto a factor that has room for it, or else
/// applies it afterwards.
TermList Drafter::withUnitProducts(ArrayRef<Term> Terms) {
  auto HasRoom = [&](unsigned X, const BigInt &Scale) {
    return limbs(B.max(X) * Scale) == limbs(B.max(X));
  };
  TermList Result(Terms);
  for (Term &T : Result) {
    if (!isProduct(T))
      continue;
    // 4x^2 is (2x)^2.
    while (T.Factors[0] == T.Factors[1] && (T.Coefficient % 4).isZero() &&
           HasRoom(T.Factors[0], 2)) {
      unsigned Twice = B.sum(Term{2, {T.Factors[0]}});
      T = {T.Coefficient / 4, {Twice, Twice}, T.OverR};
    }
    BigInt Scale = T.Coefficient.abs();
    if (Scale == 1)
      continue;
    auto *Roomy =
        find_if(T.Factors, [&](unsigned X) { return HasRoom(X, Scale); });
    if (Roomy == T.Factors.end() || T.Factors[0] == T.Factors[1]) {
      T.Factors = {B.sum(Term{1, T.Factors})};
      continue;
    }
    *Roomy = B.sum(Term{Scale, {*Roomy}});
    T.Coefficient = isNegative(T) ? -1 : 1;
    sort(T.Factors);
  }
  return Result;
}

TermList Drafter::withNegatedFactors(ArrayRef<Term> Terms) {
  TermList Result(Terms);
  for (Term &T : Result) {
    if (!isNegative(T) || !isProduct(T))
      continue;
    unsigned &X = T.Factors[B.max(T.Factors[1]) < B.max(T.Factors[0])];
    X = B.sum({{multipleAbove(B.max(X)), {}}, {-1, {X}}});
    T.Coefficient = -T.Coefficient;
    sort(T.Factors);
  }
  return Result;
}

/// Spares the product by a coefficient such as 1/2.
void Drafter::halveFactors(MutableArrayRef<Term> Terms) {
  for (Term &T : Terms)
    if (T.Factors.size() == 1 && !T.OverR)
      for (unsigned Left = halvingsIn(T.Coefficient, M); Left; --Left)
        T = {T.Coefficient * 2, {B.halve(T.Factors[0], M)}};
}

/// A signed word comes with half its range added, and the sum takes that away
/// again. Done in this order, all but a test of the sign cancels.
void Drafter::removeBias(TermList &Terms) {
  BigInt Half = BigInt::powerOfTwo(LimbBits - 1);
  if (Terms.size() == 2 && Terms[0].Coefficient == 1 && !Terms[0].OverR &&
      Terms[0].Factors.size() == 1 &&
      B.max(Terms[0].Factors[0]) == BigInt::ones(LimbBits) && M < Half &&
      Terms[1].Factors.empty() && !Terms[1].OverR &&
      ((Terms[1].Coefficient + Half) % M).isZero())
    Terms = {{1,
              {B.difference(Terms[0].Factors[0], B.constant(Half),
                            multipleAbove(Half))
                   .first}}};
}

/// Reduces each product of one word by a constant on its own. Returns whether
/// there is any.
bool Drafter::useShoup(MutableArrayRef<Term> Terms) {
  bool Any = false;
  for (Term &T : Terms) {
    if (T.Factors.size() != 1 || limbs(M * 2) > 1 ||
        limbs(B.max(T.Factors[0])) > 1 ||
        (!T.OverR && limbs(T.Coefficient.abs() * B.max(T.Factors[0])) == 1))
      continue;
    BigInt Factor = T.Coefficient;
    if (T.OverR)
      Factor *= *inverseModulo(BigInt::powerOfTwo(Spec.RBits), M);
    if (BigInt Least = Factor % M; (Least << LimbBits) / M > 1) {
      T = {1, {B.shoup(T.Factors[0], Least, M, LimbBits)}};
      Any = true;
    }
  }
  return Any;
}

bool Drafter::applies(Negation Way, ArrayRef<Term> Terms) const {
  switch (Way) {
  case Negation::Offset:
    return true;
  case Negation::Borrow:
    return any_of(Terms, isNegative) || dividesOneWord(Terms);
  case Negation::Factor:
    return any_of(Terms,
                  [](const Term &T) { return isNegative(T) && isProduct(T); });
  case Negation::Complement:
    return Terms.size() == 2 && limbs(M) == 1 &&
           all_of(Terms, [&](const Term &T) {
             return T.Coefficient == 1 && T.Factors.size() == 1 && !T.OverR &&
                    B.max(T.Factors[0]) <= M;
           });
  case Negation::Stepwise:
    return limbs(M * 2) == 1 && LimbBits <= 32 && LimbBits == On.WordBits &&
           Terms.size() > 1 && all_of(Terms, [&](const Term &T) {
             return T.OverR ? T.Coefficient > 0
                            : T.Factors.empty() ||
                                  (T.Factors.size() == 1 &&
                                   T.Coefficient.abs() <= MaxRepeats &&
                                   limbs(B.max(T.Factors[0])) == 1);
           });
  }
  llvm_unreachable("every way is covered");
}

unsigned Drafter::stepwiseSum(ArrayRef<Term> Terms) {
  auto Halve = [&](unsigned &X) {
    X = B.subtractIfAble(X, halving(B.max(X), M)).first;
  };
  std::optional<unsigned> Total;
  for (const Term &T : Terms) {
    bool IsConstant = T.Factors.empty();
    unsigned X = IsConstant ? B.constant(T.Coefficient) : T.Factors[0];
    if (isNegative(T)) {
      auto Above = [&] { return (B.max(X) + M - 1) / M * M; };
      while (limbs(Above()) > 1)
        Halve(X);
      X = B.sum({{Above(), {}}, {-1, {X}}});
    }
    for (uint64_t Left = IsConstant ? 1 : T.Coefficient.abs().lowWord(); Left;
         --Left) {
      while (Total && limbs(B.max(*Total) + B.max(X)) > 1)
        Halve(B.max(X) > B.max(*Total) ? X : *Total);
      Total = Total ? B.sum({{1, {*Total}}, {1, {X}}}) : X;
    }
  }
  return *Total;
}

unsigned Drafter::signedSum(ArrayRef<Term> Terms, Negation Way) {
  if (Way == Negation::Complement) {
    unsigned Rest = B.sum({{M, {}}, {-1, Terms[1].Factors}});
    return B.difference(Terms[0].Factors[0], Rest, M).first;
  }
  TermList Units = withUnitProducts(Terms);
  BigInt Least = B.range(Units).Min;
  if (!Least.isNegative())
    return B.sum(Units);
  if (Way != Negation::Borrow) {
    Units.push_back({multipleAbove(-Least), {}});
    return B.sum(Units);
  }
  TermList Added, Taken;
  for (const Term &T : Units)
    (isNegative(T) ? Taken : Added).push_back({T.Coefficient.abs(), T.Factors});
  unsigned X = B.sum(Added), Y = B.sum(Taken);
  return B.difference(X, Y, multipleAbove(-Least)).first;
}

bool Drafter::dividesOneWord(ArrayRef<Term> Terms) const {
  return Spec.RBits <= LimbBits && LimbBits == On.WordBits && limbs(M) == 1 &&
         any_of(Terms, std::mem_fn(&Term::OverR));
}

TermList Drafter::divideByR(TermList Terms, Negation Way) {
  unsigned Bits = alignTo(Spec.RBits, LimbBits);
  // Taking the multiple of M away, and not adding it, spares the carries.
  if (dividesOneWord(Spec.Terms)) {
    auto [Low, High] = B.split(B.sum(Term{BigInt::powerOfTwo(Bits - Spec.RBits),
                                          {signedSum(Terms, Way)}}),
                               Bits);
    return {{1, {High}}, {-1, {B.montgomery(Term{-1, {Low}}, Bits, M)}}};
  }
  // A square is not made of rows, so it gains nothing from sharing the step.
  auto NeedsOwnStep = [](const Term &T) {
    return isNegative(T) || (isProduct(T) && T.Factors[0] == T.Factors[1]);
  };
  // With no spare bit, each row of a shared total would carry into a new limb.
  bool IsTight = Terms.size() == 1 && isProduct(Terms[0]) &&
                 limbs(B.max(Terms[0].Factors[1]) + M) > limbs(M);
  if (Bits != Spec.RBits || IsTight || any_of(Terms, NeedsOwnStep))
    Terms = {{BigInt::powerOfTwo(Bits - Spec.RBits), {signedSum(Terms, Way)}}};
  return {{1, {B.montgomery(withUnitProducts(Terms), Bits, M)}}};
}

Draft Drafter::congruent(ArrayRef<Term> Terms, Negation Way) {
  TermList Divided, Whole;
  for (const Term &T :
       Way == Negation::Factor ? withNegatedFactors(Terms) : TermList(Terms))
    (T.OverR ? Divided : Whole).push_back({T.Coefficient, T.Factors});
  if (!Divided.empty())
    Whole.append(divideByR(Divided, Way));
  unsigned Value =
      Way == Negation::Stepwise ? stepwiseSum(Whole) : signedSum(Whole, Way);
  return {std::move(B), Value};
}

Recipe Drafter::exact(ArrayRef<Term> Terms) {
  return B.finish(B.sum(withUnitProducts(Terms)));
}

/// The words above the split are dead, and so are never emitted.
Recipe Drafter::wrapping(ArrayRef<Term> Terms) {
  unsigned X = signedSum(Terms, Negation::Offset);
  return B.finish(B.max(X) < M ? X : B.split(X, M.trailingZeros()).first);
}

Recipe Drafter::quotient(ArrayRef<Term> Terms) {
  unsigned X = B.sum(withUnitProducts(Terms));
  auto Finish = [&](const RecipeBuilder &From, unsigned Remainder, unsigned Q) {
    Recipe R = From.finish(Q);
    R.Remainder = Remainder;
    R.ResultMax = B.max(X) / M;
    return R;
  };
  if (B.max(X) < M)
    return Finish(B, X, B.constant(0));
  if (M.isPowerOfTwo()) {
    auto [Low, High] = B.split(X, M.trailingZeros());
    return Finish(B, Low, High);
  }

  std::map<unsigned, Recipe> ByCost;
  for (BarrettShape Shape : barrettShapes(B.max(X), M, LimbBits)) {
    RecipeBuilder Trial = B;
    auto [Rough, Estimate] = Trial.barrett(X, M, Shape);
    if (Trial.max(Rough) >= 2 * M)
      continue;
    if (!Shape.IsExact) {
      auto [Remainder, WasExact] = Trial.subtractIfAble(Rough, M);
      unsigned Missing = Trial.sum({{1, {}}, {-1, {WasExact}}});
      Estimate = Trial.sum({{1, {Estimate}}, {1, {Missing}}});
      Rough = Remainder;
    }
    Recipe R = Finish(Trial, Rough, Estimate);
    ByCost.emplace(estimateCost(R, On), R);
  }
  assert(!ByCost.empty() && "some estimate is short by less than two");
  return ByCost.begin()->second;
}

/// Gives each coefficient a short residue. Negative terms cost more, so one is
/// made only where that saves much.
TermList withShortCoefficients(TermList Terms, const BigInt &M) {
  for (Term &T : Terms) {
    BigInt Up = T.Coefficient % M, Down = Up - M;
    bool PreferDown = isNegative(T) ? -Down < Up : 2 * Down.bits() < Up.bits();
    T.Coefficient = PreferDown && !T.Factors.empty() ? Down : Up;
  }
  erase_if(Terms, [](const Term &T) { return T.Coefficient.isZero(); });
  return Terms;
}

} // namespace

Recipe buildRecipe(const KernelSpec &Spec, const Pricing &On) {
  assert(!Spec.isBinary() && "a binary kernel has no recipe");
  assert(Spec.Modulus > 0 && "a modulus is positive");
  if (Spec.isRunTime())
    return runTimeRecipe(Spec, On.LimbBits);
  TermList Terms(Spec.Terms.begin(), Spec.Terms.end());
  erase_if(Terms, [&](const Term &T) {
    return T.Coefficient.isZero() || any_of(T.Factors, [&](unsigned X) {
             return Spec.OperandMax[X].isZero();
           });
  });
  Drafter Blank(Spec, On);
  if (Spec.Quotient)
    return Blank.quotient(Terms);
  if (none_of(Terms, std::mem_fn(&Term::OverR)) &&
      Interval{0, Spec.Limit}.contains(
          RecipeBuilder(Spec.OperandMax).range(Terms)))
    return Blank.exact(Terms);

  Blank.halveFactors(Terms);
  Terms = withShortCoefficients(Terms, Spec.Modulus);
  if (Spec.Modulus.isPowerOfTwo())
    return Blank.wrapping(Terms);
  Blank.removeBias(Terms);
  SmallVector<Draft, 2> Drafts;
  do {
    for (Negation Way : {Negation::Offset, Negation::Borrow, Negation::Factor,
                         Negation::Complement, Negation::Stepwise})
      if (Blank.applies(Way, Terms))
        Drafts.push_back(Drafter(Blank).congruent(Terms, Way));
  } while (Blank.useShoup(Terms));
  return settle(Drafts, Spec, On);
}

word::Program Pricing::represent(const Recipe &R) const {
  return LimbBits < WordBits ? reducedRadix(R, WordBits, LimbBits)
                             : fullRadix(R, WordBits, Order);
}

} // namespace modfold
