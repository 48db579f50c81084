// List scheduling. Each round takes the ready products that have the longest
// chains after them. Sums wait until a round needs one, so that they go
// together.

#include "modfold/Kernel/LaneField.h"
#include "modfold/Vector/Packs/Products.h"

using namespace llvm;

namespace modfold {
namespace {

class Scheduler {
public:
  Scheduler(const Products &Work, unsigned Lanes)
      : Work(Work), Lanes(Lanes), Done(Work.G.Nodes.size()) {}

  std::vector<Round> run(ArrayRef<unsigned> Nodes);

private:
  bool is(unsigned Node, Products::Kind Op) const {
    return Work[Node].Is == Op;
  }
  bool isReady(unsigned Node) const;
  void take(ArrayRef<unsigned> Nodes);
  void takeReadySums();
  void takeProducts(const Round &Ready);

  const Products &Work;
  unsigned Lanes;
  BitVector Done;
  std::vector<unsigned> Sums, Unmultiplied;
  std::vector<Round> Rounds;
};

bool Scheduler::isReady(unsigned Node) const {
  return all_of(Work.operandsOf(Node), [&](unsigned Operand) {
    return is(Operand, Products::Choice) ? isReady(Operand) : Done[Operand];
  });
}

void Scheduler::take(ArrayRef<unsigned> Nodes) {
  Rounds.emplace_back(Nodes.take_front(Lanes));
  sort(Rounds.back());
  for (unsigned Node : Rounds.back())
    Done.set(Node);
  for (std::vector<unsigned> *Left : {&Sums, &Unmultiplied})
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
    (Work.isSquare(Node) ? Squares : Others).push_back(Node);
  auto IsShortMultiple = [&](unsigned Node) {
    std::optional<BigInt> Factor = Work.constantFactor(Node);
    return Factor && Factor == Work.constantFactor(Others[0]) &&
           Factor->bits() < lanes::FusedBits;
  };
  if (Squares.empty() || Others.empty() || !all_of(Others, IsShortMultiple))
    return take(Ready);
  take(Others);
  take(Squares);
}

std::vector<Round> Scheduler::run(ArrayRef<unsigned> Nodes) {
  std::vector<unsigned> Height(Work.G.Nodes.size());
  for (unsigned Node : reverse(Nodes)) {
    Height[Node] += is(Node, Products::Product);
    if (is(Node, Products::Input) || is(Node, Products::Carried))
      Done.set(Node);
    else
      for (unsigned Operand : Work.operandsOf(Node))
        Height[Operand] = std::max(Height[Operand], Height[Node]);
  }
  for (unsigned Node : Nodes)
    if (is(Node, Products::Worked) || is(Node, Products::Product))
      (is(Node, Products::Worked) ? Sums : Unmultiplied).push_back(Node);
  for (std::vector<unsigned> *Left : {&Sums, &Unmultiplied})
    sort(*Left, [&](unsigned A, unsigned B) {
      return std::pair(Height[B], A) < std::pair(Height[A], B);
    });

  while (!Unmultiplied.empty()) {
    // A product that waits only for sums is as good as ready.
    BitVector Within = Done;
    Round Next;
    for (unsigned Node : Nodes)
      if (!is(Node, Products::Product) &&
          all_of(Work.operandsOf(Node), [&](unsigned X) { return Within[X]; }))
        Within.set(Node);
    for (unsigned Node : Unmultiplied)
      if (Next.size() < Lanes &&
          all_of(Work.operandsOf(Node), [&](unsigned X) { return Within[X]; }))
        Next.push_back(Node);
    // What fits in the last round waits for it. The fewer products this round
    // has, the likelier they are all squares or multiples of one constant.
    unsigned Urgent = count_if(Next, [&](unsigned X) { return Height[X] > 1; });
    if (Urgent && Unmultiplied.size() - Urgent <= Lanes)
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

std::vector<Round> scheduleRounds(const Products &Work, unsigned Lanes) {
  return Scheduler(Work, Lanes).run(Work.Needed);
}

} // namespace modfold
