// List scheduling. Each round takes the ready products that have the longest
// chains after them. Sums wait until a round needs one, so that they go
// together.

#include "modfold/Ring/Vector/Plan.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace modfold::lanes {
namespace {

class Scheduler {
public:
  Scheduler(const RingGraph &Graph, unsigned Lanes)
      : Graph(Graph), Lanes(Lanes), Done(Graph.size()) {}

  std::vector<Round> run(ArrayRef<unsigned> Nodes);

private:
  auto operands(unsigned Node) const {
    return concat<const unsigned>(make_first_range(Graph[Node].A),
                                  make_first_range(Graph[Node].B));
  }
  bool is(unsigned Node, RingNode::Kind Op) const {
    return Graph[Node].Op == Op;
  }
  bool isReady(unsigned Node) const;
  void take(ArrayRef<unsigned> Nodes);
  void takeReadySums();
  void takeProducts(const Round &Ready);

  const RingGraph &Graph;
  unsigned Lanes;
  BitVector Done;
  std::vector<unsigned> Sums, Products;
  std::vector<Round> Rounds;
};

bool Scheduler::isReady(unsigned Node) const {
  return all_of(operands(Node), [&](unsigned Operand) {
    return is(Operand, RingNode::Choice) ? isReady(Operand) : Done[Operand];
  });
}

void Scheduler::take(ArrayRef<unsigned> Nodes) {
  Rounds.emplace_back(Nodes.take_front(Lanes));
  sort(Rounds.back());
  for (unsigned Node : Rounds.back())
    Done.set(Node);
  for (std::vector<unsigned> *Left : {&Sums, &Products})
    erase_if(*Left, [&](unsigned Node) { return Done[Node]; });
}

void Scheduler::takeReadySums() {
  take(to_vector(
      make_filter_range(Sums, [&](unsigned Node) { return isReady(Node); })));
}

/// Squares and multiples of one short constant are quicker side by side, as two
/// rounds, than in one round of full products.
void Scheduler::takeProducts(const Round &Ready) {
  Round Squares, Others;
  for (unsigned Node : Ready)
    (Graph.isSquare(Node) ? Squares : Others).push_back(Node);
  auto IsShortMultiple = [&](unsigned Node) {
    std::optional<BigInt> Factor = Graph.constantFactor(Node);
    return Factor && Factor == Graph.constantFactor(Others[0]) &&
           divideByPowerOfTwo(*Factor, Graph.RBits, Graph.Modulus).bits() <
               MultiplierBits;
  };
  if (Squares.empty() || Others.empty() || !all_of(Others, IsShortMultiple))
    return take(Ready);
  take(Others);
  take(Squares);
}

std::vector<Round> Scheduler::run(ArrayRef<unsigned> Nodes) {
  std::vector<unsigned> Height(Graph.size());
  for (unsigned Node : reverse(Nodes)) {
    Height[Node] += is(Node, RingNode::Product);
    if (is(Node, RingNode::Entry) || is(Node, RingNode::Carried))
      Done.set(Node);
    else
      for (unsigned Operand : operands(Node))
        Height[Operand] = std::max(Height[Operand], Height[Node]);
  }
  for (unsigned Node : Nodes)
    if (is(Node, RingNode::Sum) || is(Node, RingNode::Product))
      (is(Node, RingNode::Sum) ? Sums : Products).push_back(Node);
  for (std::vector<unsigned> *Left : {&Sums, &Products})
    sort(*Left, [&](unsigned A, unsigned B) {
      return std::pair(Height[B], A) < std::pair(Height[A], B);
    });

  while (!Products.empty()) {
    // A product that waits only for sums is as good as ready.
    BitVector Within = Done;
    Round Next;
    for (unsigned Node : Nodes)
      if (!is(Node, RingNode::Product) &&
          all_of(operands(Node), [&](unsigned X) { return Within[X]; }))
        Within.set(Node);
    for (unsigned Node : Products)
      if (Next.size() < Lanes &&
          all_of(operands(Node), [&](unsigned X) { return Within[X]; }))
        Next.push_back(Node);
    // What fits in the last round waits for it. The fewer products this round
    // has, the likelier they are all squares or multiples of one constant.
    unsigned Urgent = count_if(Next, [&](unsigned X) { return Height[X] > 1; });
    if (Urgent && Products.size() - Urgent <= Lanes)
      Next.truncate(Urgent);
    while (!all_of(Next, [&](unsigned Node) { return isReady(Node); }))
      takeReadySums();
    takeProducts(Next);
  }
  while (!Sums.empty())
    takeReadySums();
  return std::move(Rounds);
}

} // namespace

std::vector<Round> scheduleRounds(const RingGraph &Graph,
                                  ArrayRef<unsigned> Nodes, unsigned Lanes) {
  return Scheduler(Graph, Lanes).run(Nodes);
}

} // namespace modfold::lanes
