#include "modfold/Ring/Vector/RingGraph.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace modfold::lanes {

/// Each node of a combination costs a permute, and its coefficients use up the
/// bits that a product leaves free.
static constexpr unsigned MaxNodes = 6, MaxWeight = 127;

std::optional<unsigned> onlyNode(const Combination &X) {
  if (X.size() != 1 || X.begin()->second != 1)
    return std::nullopt;
  return X.begin()->first;
}

static unsigned weight(const Combination &X) {
  unsigned Weight = 0;
  for (int Coefficient : make_second_range(X))
    Weight += std::abs(Coefficient);
  return Weight;
}

Combination RingGraph::append(RingNode Node) {
  Nodes.push_back(std::move(Node));
  return {{size() - 1, 1}};
}

Combination RingGraph::entry(Value *V) {
  if (isa<UndefValue>(V))
    return {};
  auto [Known, IsNew] = Entries.try_emplace(V);
  if (IsNew)
    Known->second = append({RingNode::Entry, V});
  return Known->second;
}

Combination RingGraph::constant(const BigInt &X) {
  return entry(
      constantOf(IntegerType::get(*Context, Modulus.bits()), X % Modulus));
}

Combination RingGraph::sum(const Combination &X) {
  auto [Known, IsNew] = Sums.try_emplace(X);
  if (IsNew)
    Known->second = append({RingNode::Sum, nullptr, X});
  return Known->second;
}

Combination RingGraph::add(const Combination &X, const Combination &Y) {
  Combination Total = X;
  for (auto [Node, Coefficient] : Y) {
    Total[Node] += Coefficient;
    if (!Total[Node])
      Total.erase(Node);
  }
  if (Total.size() <= MaxNodes && weight(Total) <= MaxWeight)
    return Total;
  return weight(X) > weight(Y) ? add(sum(X), Y) : add(X, sum(Y));
}

Combination RingGraph::scale(const Combination &X, const BigInt &Factor) {
  BigInt Least = (Factor + (Modulus >> 1)) % Modulus - (Modulus >> 1);
  if (Least.isZero())
    return {};
  if (Least.abs() > MaxWeight)
    return multiply(X, constant(Least << RBits));
  int Small = int(Least.lowWord());
  Combination Scaled = weight(X) * std::abs(Small) > MaxWeight ? sum(X) : X;
  for (int &Coefficient : make_second_range(Scaled))
    Coefficient *= Small;
  return Scaled;
}

Combination RingGraph::multiply(const Combination &X, const Combination &Y) {
  if (X.empty() || Y.empty())
    return {};
  auto [Known, IsNew] = Products.try_emplace(std::minmax(X, Y));
  if (IsNew)
    Known->second = append({RingNode::Product, nullptr, X, Y});
  return Known->second;
}

Combination RingGraph::choose(Value *Condition, const Combination &IfTrue,
                              const Combination &IfFalse) {
  auto InLane = [&](const Combination &X) {
    std::optional<unsigned> Node = onlyNode(X);
    return Node && Nodes[*Node].Op != RingNode::Choice ? X : sum(X);
  };
  return append({RingNode::Choice, Condition, InLane(IfTrue), InLane(IfFalse)});
}

void RingGraph::carry(Value *Phi, const Combination &Next) {
  std::optional<unsigned> Node = onlyNode(Next);
  bool HasOwnLane = Node && Nodes[*Node].Op == RingNode::Product &&
                    none_of(Nodes, [&](const RingNode &Other) {
                      return Other.Op == RingNode::Carried && Other.A == Next;
                    });
  Combination Held = HasOwnLane ? Next : append({RingNode::Sum, nullptr, Next});
  unsigned Carried = *onlyNode(entry(Phi));
  Nodes[Carried] = {RingNode::Carried, Phi, Held};
}

std::optional<BigInt> RingGraph::constantFactor(unsigned Product) const {
  std::optional<unsigned> Factor = onlyNode(Nodes[Product].B);
  if (!Factor || Nodes[*Factor].Op != RingNode::Entry)
    return std::nullopt;
  return constantValue(Nodes[*Factor].Source);
}

std::vector<unsigned> RingGraph::reachable(ArrayRef<Combination> Roots) const {
  BitVector Seen(size());
  SmallVector<const Combination *> Pending(make_pointer_range(Roots));
  while (!Pending.empty())
    for (unsigned Node : make_first_range(*Pending.pop_back_val()))
      if (!Seen.test(Node)) {
        Seen.set(Node);
        Pending.append({&Nodes[Node].A, &Nodes[Node].B});
      }
  std::vector<unsigned> Reached;
  for (unsigned Node : Seen.set_bits())
    Reached.push_back(Node);
  return Reached;
}

} // namespace modfold::lanes
