#include "modfold/Check/Polynomial.h"

using namespace llvm;

namespace modfold::check {

/// Nearly every coefficient of a word operation is a power of two.
static BigInt times(const BigInt &A, const BigInt &B) {
  if (!B.isPowerOfTwo())
    return A * B;
  return B.isOdd() ? A : A << B.trailingZeros();
}

void Polynomial::add(Monomial M, const BigInt &Coefficient) {
  if (Coefficient.isZero())
    return;
  auto [Place, IsNew] = Terms.try_emplace(M, Coefficient);
  if (!IsNew)
    Place->second += Coefficient;
  if (Place->second.isZero())
    Terms.erase(Place);
}

void Polynomial::addProduct(const Polynomial &A, const Polynomial &B) {
  Spoilt |= A.Spoilt || B.Spoilt;
  for (const auto &[Left, LeftCoefficient] : A.Terms)
    for (const auto &[Right, RightCoefficient] : B.Terms) {
      std::array Factors = {Left.first, Left.second, Right.first, Right.second};
      std::sort(Factors.begin(), Factors.end());
      if (Factors[1] != One)
        Spoilt = true;
      else
        add({Factors[3], Factors[2]}, times(LeftCoefficient, RightCoefficient));
    }
}

Polynomial Polynomial::operator*(const Polynomial &B) const {
  Polynomial Product;
  Product.addProduct(*this, B);
  return Product;
}

Polynomial &Polynomial::operator+=(const Polynomial &B) {
  Spoilt |= B.Spoilt;
  for (const auto &[M, Coefficient] : B.Terms)
    add(M, Coefficient);
  return *this;
}

Polynomial &Polynomial::operator-=(const Polynomial &B) {
  Spoilt |= B.Spoilt;
  for (const auto &[M, Coefficient] : B.Terms)
    add(M, -Coefficient);
  return *this;
}

BigInt Polynomial::coefficient(Variable V) const {
  auto Place = Terms.find({V, One});
  return Place == Terms.end() ? 0 : Place->second;
}

Polynomial Polynomial::takeCofactor(Variable V) {
  Polynomial Cofactor;
  for (auto Place = Terms.lower_bound({V, One});
       Place != Terms.end() && Place->first.first == V;) {
    auto Node = Terms.extract(Place++);
    Node.key() = {Node.key().second, One};
    Cofactor.Terms.insert(std::move(Node));
  }
  return Cofactor;
}

void Polynomial::dropMultiplesOfPowerOfTwo(unsigned Bits) {
  for (auto Place = Terms.begin(); Place != Terms.end();)
    Place = Place->second.trailingZeros() >= Bits ? Terms.erase(Place)
                                                  : std::next(Place);
}

bool Polynomial::isMultipleOf(const BigInt &M) const {
  return !Spoilt &&
         all_of(Terms, [&](const auto &T) { return (T.second % M).isZero(); });
}

std::optional<Interval>
Polynomial::range(function_ref<Interval(Variable)> RangeOf) const {
  if (Spoilt)
    return std::nullopt;
  Interval Sum;
  for (const auto &[M, Coefficient] : Terms) {
    Interval Product = Interval::point(Coefficient);
    for (Variable V : {M.first, M.second})
      if (V != One)
        Product = Product * RangeOf(V);
    Sum = Sum + Product;
  }
  return Sum;
}

Polynomial sumOf(ArrayRef<Term> Terms,
                 function_ref<Polynomial(unsigned)> Factor) {
  Polynomial Sum;
  for (const Term &T : Terms) {
    Polynomial Product(T.Coefficient);
    for (unsigned Number : T.Factors)
      Product = Product * Factor(Number);
    Sum += Product;
  }
  return Sum;
}

} // namespace modfold::check
