#include "modfold/Check/Expressions.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold::check {

Expressions::Expressions(const Scalars &Ring)
    : Ring(Ring),
      Fingerprints(Ring.Modulus.isZero() ? Scalars{BigInt::ones(61)} : Ring) {
  add({1, 0});
}

static uint64_t keyOf(const BigInt &Constant, const BigInt &Fingerprint) {
  return 3 * Constant.lowWord() + Fingerprint.lowWord();
}

Expressions::Id Expressions::add(Node N) {
  Similar[keyOf(N.Constant, N.Fingerprint)].push_back(Nodes.size());
  Nodes.push_back(std::move(N));
  return Nodes.size() - 1;
}

Expressions::Id Expressions::unknown() {
  return add({0, Fingerprints.reduce(int64_t(Random() >> 1))});
}

/// Expands the latest node first, for no earlier one can cancel it.
bool Expressions::isZero(Combination Sum) const {
  while (!Sum.empty()) {
    auto Latest = Sum.extract(std::prev(Sum.end()));
    BigInt Weight = Ring.reduce(Latest.mapped());
    if (Weight.isZero())
      continue;
    if (!Nodes[Latest.key()].Sum)
      return false;
    for (const auto &[Part, Coefficient] : *Nodes[Latest.key()].Sum)
      add(Sum, Part, Ring.multiply(Weight, Coefficient));
  }
  return true;
}

Expressions::Id Expressions::linear(Combination Sum) {
  Node New;
  for (const auto &[Part, Coefficient] : Sum) {
    New.Constant = Ring.add(New.Constant,
                            Ring.multiply(Coefficient, Nodes[Part].Constant));
    New.Fingerprint = Ring.add(
        New.Fingerprint, Ring.multiply(Coefficient, Nodes[Part].Fingerprint));
  }
  New.Constant = Ring.reduce(New.Constant);
  New.Fingerprint = Fingerprints.reduce(New.Fingerprint);
  auto Equals = [&](Id Other, const BigInt &Times) {
    Combination Difference = Sum;
    add(Difference, Other, Ring.negate(Times));
    return isZero(std::move(Difference));
  };
  for (Id Other : reverse(Similar[keyOf(New.Constant, New.Fingerprint)]))
    if (Equals(Other, 1))
      return Other;
  if (New.Fingerprint.isZero() && Equals(One, New.Constant))
    Sum = {{One, New.Constant}};
  New.Sum = std::move(Sum);
  return add(std::move(New));
}

/// Repeated squares of an integer would grow for ever, so a long one counts as
/// an unknown.
bool Expressions::isConstant(Id X) const {
  const std::optional<Combination> &Sum = Nodes[X].Sum;
  return X == One || (Sum && Sum->size() == 1 && Sum->count(One) &&
                      Nodes[X].Constant.bits() <= 2 * MaxWideBits);
}

Expressions::Id Expressions::product(Id A, Id B) {
  if (isConstant(B))
    std::swap(A, B);
  if (isConstant(A))
    return linear({{B, Nodes[A].Constant}});
  auto [Entry, IsNew] =
      Named.try_emplace({nullptr, std::min(A, B), std::max(A, B)});
  if (IsNew) {
    Entry->second = unknown();
    Nodes.back().Factors = {A, B};
  }
  return Entry->second;
}

/// Like isZero, but on monomials, whose factors are kept latest first.
bool Expressions::areEqual(Id A, Id B) const {
  constexpr unsigned MaxSteps = 20000, MaxDegree = 32;
  std::map<std::vector<Id>, BigInt> Rest;
  auto Add = [&](std::vector<Id> Monomial, ArrayRef<Id> More,
                 const BigInt &Weight) {
    append_range(Monomial, More);
    erase(Monomial, One);
    sort(Monomial, std::greater<>());
    BigInt &Total = Rest[Monomial];
    Total = Ring.add(Total, Weight);
  };
  Add({}, A, 1);
  Add({}, B, Ring.negate(1));
  for (unsigned Step = 0; Step < MaxSteps && !Rest.empty(); ++Step) {
    auto Latest = Rest.extract(std::prev(Rest.end()));
    BigInt Weight = Ring.reduce(Latest.mapped());
    std::vector<Id> &Monomial = Latest.key();
    if (Weight.isZero())
      continue;
    auto Open = find_if(Monomial,
                        [&](Id X) { return Nodes[X].Sum || Nodes[X].Factors; });
    if (Open == Monomial.end() || Monomial.size() > MaxDegree)
      return false;
    const Node &N = Nodes[*Open];
    Monomial.erase(Open);
    if (N.Factors)
      Add(Monomial, {N.Factors->first, N.Factors->second}, Weight);
    else
      for (const auto &[Part, Coefficient] : *N.Sum)
        Add(Monomial, Part, Ring.multiply(Weight, Coefficient));
  }
  return Rest.empty();
}

Expressions::Id Expressions::choice(const void *Condition, Id IfTrue,
                                    Id IfFalse) {
  if (IfTrue == IfFalse)
    return IfTrue;
  auto [Entry, IsNew] = Named.try_emplace({Condition, IfTrue, IfFalse});
  return IsNew ? Entry->second = unknown() : Entry->second;
}

} // namespace modfold::check
