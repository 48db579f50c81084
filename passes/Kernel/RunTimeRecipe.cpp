// Each term becomes a part that is below a small multiple of m. Parts are added
// for as long as the limbs have room, and conditional subtractions halve them.

#include "modfold/Kernel/RecipeBuilder.h"
#include "modfold/Kernel/RunTime.h"

using namespace llvm;

namespace modfold {
namespace {

/// A value that is below Times * m.
struct Part {
  unsigned Value;
  BigInt Times;
};

class RunTimeDrafter {
public:
  RunTimeDrafter(const KernelSpec &Spec, unsigned LimbBits)
      : Spec(Spec), B(Spec.OperandMax), M(Spec.OperandMax.size() - 1),
        Limit(Spec.multipleIn(Spec.Limit)),
        IsOneLimb(B.max(M).bits() <= LimbBits),
        Room(std::max<BigInt>(
            BigInt::powerOfTwo(alignTo(B.max(M).bits(), LimbBits) -
                               B.max(M).bits()),
            IsOneLimb ? 1 : 2)) {}
  Recipe residue();
  Recipe quotient();

private:
  bool isResidue(unsigned X) const { return Spec.Roles[X] != Role::Number; }
  BigInt timesOf(unsigned X) const { return Spec.multipleIn(B.max(X)); }
  unsigned multiple(const BigInt &Times);
  Part claim(unsigned Value, const BigInt &Times);
  Part sum(ArrayRef<Term> Terms, const BigInt &Times);
  Recipe finish(unsigned Result, const BigInt &Max);

  Part halve(const Part &X);
  Part add(Part X, Part Y);
  Part subtract(const Part &X, const Part &Y);
  Part scale(const Part &X, const BigInt &By);

  std::pair<Part, unsigned> shoup(unsigned X, std::optional<unsigned> Factor);
  Part withoutR(const Term &T);
  Part montgomery(ArrayRef<Term> Terms);

  const KernelSpec &Spec;
  RecipeBuilder B;
  unsigned M;
  BigInt Limit;
  bool IsOneLimb;
  /// The multiple of m that a sum may reach. A long one may carry into a limb.
  BigInt Room;
  std::map<unsigned, BigInt> Claims;
  std::map<BigInt, unsigned> Multiples;
};

} // namespace

unsigned RunTimeDrafter::multiple(const BigInt &Times) {
  auto [Known, IsNew] = Multiples.try_emplace(Times);
  return IsNew ? Known->second = B.sum(Term{Times, {M}}) : Known->second;
}

Part RunTimeDrafter::claim(unsigned Value, const BigInt &Times) {
  Claims[Value] = Times;
  B.lower(Value, Times * Spec.Modulus - 1);
  return {Value, Times};
}

Part RunTimeDrafter::sum(ArrayRef<Term> Terms, const BigInt &Times) {
  return claim(B.sum(Terms, B.range(Terms).Max), Times);
}

Recipe RunTimeDrafter::finish(unsigned Result, const BigInt &Max) {
  Recipe R = B.finish(Result);
  R.ResultMax = Max;
  R.Multiples = Claims;
  return R;
}

Part RunTimeDrafter::halve(const Part &X) {
  BigInt Half = (X.Times + 1) >> 1;
  unsigned Amount = multiple(Half);
  return claim(B.differenceBy(X.Value, Amount, Amount).first, Half);
}

Part RunTimeDrafter::add(Part X, Part Y) {
  while (X.Times + Y.Times > Room && X.Times + Y.Times > 2) {
    Part &Greater = X.Times > Y.Times ? X : Y;
    Greater = halve(Greater);
  }
  if (X.Times + Y.Times <= Room)
    return sum({{1, {X.Value}}, {1, {Y.Value}}}, X.Times + Y.Times);
  // x - (m - y) needs no word for a carry.
  unsigned Rest = B.sum({{1, {M}}, {-1, {Y.Value}}}, B.max(M));
  return claim(B.differenceBy(X.Value, Rest, M).first, 1);
}

Part RunTimeDrafter::subtract(const Part &X, const Part &Y) {
  unsigned Offset = multiple(Y.Times);
  if (X.Times + Y.Times <= std::min(Room, Limit))
    return sum({{1, {X.Value}}, {1, {Offset}}, {-1, {Y.Value}}},
               X.Times + Y.Times);
  return claim(B.differenceBy(X.Value, Y.Value, Offset).first,
               std::max(X.Times, Y.Times));
}

Part RunTimeDrafter::scale(const Part &X, const BigInt &By) {
  if (By == 1)
    return X;
  if (X.Times * By <= Room)
    return sum(Term{By, {X.Value}}, X.Times * By);
  Part Half = scale(X, By >> 1), Twice = add(Half, Half);
  return By.isOdd() ? add(Twice, X) : Twice;
}

/// X * Factor less a multiple of m, and that multiple. No factor stands for 1.
std::pair<Part, unsigned>
RunTimeDrafter::shoup(unsigned X, std::optional<unsigned> Factor) {
  unsigned Ratio = Factor ? *Spec.operandWith(Role::Quotient, *Factor)
                          : *Spec.operandWith(Role::Ratio);
  unsigned Q = B.split(B.sum(Term{1, {X, Ratio}}), B.max(Ratio).bits()).second;
  Term Whole{1, {X}};
  if (Factor)
    Whole.Factors.push_back(*Factor);
  return {sum({Whole, {-1, {M, Q}}}, 2), Q};
}

/// Leaves out the coefficient.
Part RunTimeDrafter::withoutR(const Term &T) {
  unsigned X = T.Factors.front(), Y = T.Factors.back();
  if (T.Factors.size() == 1)
    return isResidue(X) ? Part{X, timesOf(X)} : shoup(X, std::nullopt).first;
  if (Spec.Roles[Y] != Role::Factor)
    std::swap(X, Y);
  return shoup(X, Y).first;
}

Part RunTimeDrafter::montgomery(ArrayRef<Term> Terms) {
  SmallVector<Term> Products;
  // The total is below this times m.
  BigInt Reach;
  for (Term T : Terms) {
    if (!isResidue(T.Factors.front()))
      std::swap(T.Factors.front(), T.Factors.back());
    unsigned &Residue = T.Factors.front();
    BigInt Times = timesOf(Residue), Size = T.Coefficient.abs();
    Reach +=
        Size * Times * (T.Factors.size() == 2 ? B.max(T.Factors[1]) + 1 : 1);
    if (T.Coefficient.isNegative())
      Residue =
          B.sum({{1, {multiple(Times)}}, {-1, {Residue}}}, Times * B.max(M));
    T = {1, T.Factors};
    Products.push_back(Size == 1 ? T : Term{Size, {B.sum(T)}});
  }
  auto [Low, High] = B.split(B.sum(Products), Spec.RBits);
  Part Upper = claim(High, (Reach + BigInt::ones(Spec.RBits)) >> Spec.RBits);
  auto DigitOf = [&](unsigned X, unsigned Inverse) {
    return B.split(B.sum(Term{1, {X, Inverse}}), B.max(Inverse).bits()).first;
  };

  // The multiple of m has the same low half as the total.
  if (std::optional<unsigned> Inverse = Spec.operandWith(Role::Inverse)) {
    unsigned Multiple = B.sum(Term{1, {DigitOf(Low, *Inverse), M}});
    return subtract(Upper, claim(B.cancel(Multiple, Spec.RBits, Low), 1));
  }
  // Each round adds the multiple of m that clears a digit. What is left of the
  // low half is then at most m.
  unsigned Inverse = *Spec.operandWith(Role::NegatedInverse);
  unsigned Bits = B.max(Inverse).bits(), Zero = B.constant(0);
  for (unsigned Done = 0; Done < Spec.RBits; Done += Bits) {
    unsigned Digit = DigitOf(B.split(Low, Bits).first, Inverse);
    Low = B.cancel(B.sum({{1, {Digit, M}}, {1, {Low}}}), Bits, Zero);
  }
  return sum({{1, {High}}, {1, {Low}}}, Upper.Times + 1);
}

Recipe RunTimeDrafter::residue() {
  SmallVector<Term> OverR, Others;
  for (const Term &T : Spec.Terms)
    if (!T.Coefficient.isZero() &&
        none_of(T.Factors, [&](unsigned X) { return B.max(X).isZero(); }))
      (T.OverR ? OverR : Others).push_back(T);
  std::optional<Part> Total;
  if (!OverR.empty())
    Total = montgomery(OverR);
  for (bool Adds : {true, false})
    for (const Term &T : Others) {
      if (T.Coefficient.isNegative() == Adds)
        continue;
      Part X = scale(withoutR(T), T.Coefficient.abs());
      if (!Total && !Adds)
        Total = {B.constant(0), 1};
      // One subtraction before the sum spares two after it.
      while (Total && Limit == 1 && X.Times == 2 && Total->Times == 1)
        X = halve(X);
      Total = !Total ? X : Adds ? add(*Total, X) : subtract(*Total, X);
    }
  Part Result = Total ? *Total : Part{B.constant(0), 1};
  while (Result.Times > Limit)
    Result = halve(Result);
  return finish(Result.Value, Result.Times * Spec.Modulus - 1);
}

Recipe RunTimeDrafter::quotient() {
  auto [Rough, Estimate] = shoup(B.sum(Spec.Terms), std::nullopt);
  auto [Remainder, WasExact] = B.differenceBy(Rough.Value, M, M);
  claim(Remainder, 1);
  unsigned Missing = B.sum({{1, {}}, {-1, {WasExact}}});
  unsigned Whole = B.sum({{1, {Estimate}}, {1, {Missing}}});
  Recipe R = finish(B.split(Whole, Spec.Limit.bits()).first, Spec.Limit);
  R.Remainder = Remainder;
  return R;
}

Recipe runTimeRecipe(const KernelSpec &Spec, unsigned LimbBits) {
  RunTimeDrafter Drafter(Spec, LimbBits);
  return Spec.Quotient ? Drafter.quotient() : Drafter.residue();
}

} // namespace modfold
