// Ring expressions, numbered so that equal numbers mean congruent values.
//
// Products and choices are unknowns that are named by their operands. Linear
// combinations get one number if they are equal as polynomials in the unknowns:
// a random fingerprint proposes that, and substitution proves it.

#ifndef MODFOLD_CHECK_EXPRESSIONS_H
#define MODFOLD_CHECK_EXPRESSIONS_H

#include "modfold/Math/Scalars.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include <map>
#include <random>
#include <unordered_map>

namespace modfold::check {

class Expressions {
public:
  using Id = unsigned;
  /// The coefficient of each expression.
  using Combination = std::map<Id, BigInt>;
  static constexpr Id One = 0;

  /// A modulus of zero asks for equality as integers.
  explicit Expressions(const Scalars &Ring);

  /// Adds Coefficient * \p X to \p Sum.
  void add(Combination &Sum, Id X, const BigInt &Coefficient) const {
    Sum[X] = Ring.add(Sum[X], Coefficient);
  }
  Id unknown();
  Id constant(const BigInt &X) { return linear({{One, X}}); }
  Id linear(Combination Sum);
  Id product(Id A, Id B);
  /// \p Condition is any name for a bit.
  Id choice(const void *Condition, Id IfTrue, Id IfFalse);
  /// Whether they are equal, if need be after some products are multiplied out.
  bool areEqual(Id A, Id B) const;

private:
  struct Node {
    /// Of its full expansion: the constant, and the rest at a random point.
    BigInt Constant, Fingerprint;
    /// Empty for an unknown. Refers only to earlier nodes.
    std::optional<Combination> Sum;
    /// For an unknown that is a product.
    std::optional<std::pair<Id, Id>> Factors;
  };

  bool isZero(Combination Sum) const;
  bool isConstant(Id X) const;
  Id add(Node N);

  Scalars Ring, Fingerprints;
  std::mt19937_64 Random;
  std::vector<Node> Nodes;
  std::unordered_map<uint64_t, llvm::SmallVector<Id, 1>> Similar;
  std::map<std::tuple<const void *, Id, Id>, Id> Named;
};

} // namespace modfold::check

#endif
