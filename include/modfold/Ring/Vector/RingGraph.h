// Arithmetic modulo M, seen purely as congruences: products of small linear
// combinations of earlier products. The spelling of the sums is gone.

#ifndef MODFOLD_RING_VECTOR_RINGGRAPH_H
#define MODFOLD_RING_VECTOR_RINGGRAPH_H

#include "modfold/Math/BigInt.h"
#include "llvm/ADT/DenseMap.h"
#include <map>
#include <vector>

namespace llvm {
class LLVMContext;
class Value;
} // namespace llvm

namespace modfold::lanes {

/// The coefficient of each node, none of them zero.
using Combination = std::map<unsigned, int>;

struct RingNode {
  enum Kind {
    /// The integer Source.
    Entry,
    /// The phi Source, whose next value is the only node of A. No other phi has
    /// that node, and it is a sum or a product.
    Carried,
    /// A if Source is true and otherwise B. Each is one node, and no choice.
    Choice,
    /// A, worked out once.
    Sum,
    /// A * B / R.
    Product,
  };

  Kind Op;
  llvm::Value *Source = nullptr;
  Combination A, B;
};

/// Except for the next value of a phi, a node refers only to earlier ones.
class RingGraph {
public:
  RingGraph(llvm::LLVMContext &Context, const BigInt &Modulus, unsigned RBits)
      : Modulus(Modulus), RBits(RBits), Context(&Context) {}

  Combination entry(llvm::Value *V);
  Combination constant(const BigInt &X);
  Combination add(const Combination &X, const Combination &Y);
  Combination scale(const Combination &X, const BigInt &Factor);
  Combination multiply(const Combination &X, const Combination &Y);
  Combination choose(llvm::Value *Condition, const Combination &IfTrue,
                     const Combination &IfFalse);
  /// Turns the entry for \p Phi into a value that stays in its lane.
  void carry(llvm::Value *Phi, const Combination &Next);

  const RingNode &operator[](unsigned Node) const { return Nodes[Node]; }
  unsigned size() const { return Nodes.size(); }
  unsigned products() const { return Products.size(); }
  bool isSquare(unsigned Product) const {
    return Nodes[Product].A == Nodes[Product].B;
  }
  std::optional<BigInt> constantFactor(unsigned Product) const;
  /// The nodes that \p Roots need, in rising order.
  std::vector<unsigned> reachable(llvm::ArrayRef<Combination> Roots) const;

  BigInt Modulus;
  /// R is 2^RBits.
  unsigned RBits;

private:
  Combination append(RingNode Node);
  Combination sum(const Combination &X);

  llvm::LLVMContext *Context;
  std::vector<RingNode> Nodes;
  llvm::DenseMap<llvm::Value *, Combination> Entries;
  std::map<Combination, Combination> Sums;
  std::map<std::pair<Combination, Combination>, Combination> Products;
};

/// The node that \p X consists of, with coefficient 1.
std::optional<unsigned> onlyNode(const Combination &X);

} // namespace modfold::lanes

#endif
