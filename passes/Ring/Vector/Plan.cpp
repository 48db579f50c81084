// Gives every node a lane of a pack, and turns combinations into gathers.

#include "modfold/Ring/Vector/Plan.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace modfold::lanes {

static SharedKernel share(MaybeKernel Kernel) {
  return Kernel ? std::make_shared<LaneKernel>(std::move(*Kernel)) : nullptr;
}

std::optional<LaneField> LaneField::choose(const BigInt &Modulus,
                                           unsigned RBits) {
  std::optional<LaneLayout> Layout = chooseLayout(Modulus, RBits);
  if (!Layout)
    return std::nullopt;
  return LaneField{*Layout, share(buildProduct(*Layout, /*IsSquare=*/false)),
                   share(buildProduct(*Layout, /*IsSquare=*/true))};
}

RingOp exitSum(const Value *Replaced, const LimbFormat &Words) {
  RingOp Op = *ringOp(Replaced);
  Op.Terms = {{1, {0}}};
  Op.Operands = {{Words.max(), Op.Result.Scale}};
  Op.Result.Max = std::max(Op.Result.Max, Op.Modulus - 1);
  return Op;
}

namespace {

struct Slot {
  unsigned Pack, Lane;
};

class Planner {
public:
  Planner(const Region &R, const LaneField &Field, unsigned Lanes)
      : R(R), Graph(R.Graph), Field(Field), Lanes(Lanes), Slots(Graph.size()) {}

  std::optional<Plan> run();

private:
  unsigned append(PackStep Step);
  void assign(ArrayRef<unsigned> Nodes, unsigned Pack);
  unsigned enter(ArrayRef<Value *> Values, PackStep::Place Where);
  void enterAll(ArrayRef<unsigned> Nodes, ArrayRef<Round> Rounds);
  std::optional<unsigned> carry(const Round &Next, const LimbFormat &Format,
                                ArrayRef<unsigned> Nodes);
  void place(unsigned Node, int Coefficient, unsigned Lane,
             SmallVectorImpl<Gather> &Gathers) const;
  SmallVector<Gather, 0> gather(ArrayRef<Combination> Sums) const;
  SmallVector<Summand> summands(ArrayRef<Gather> Gathers) const;
  unsigned addUp(PackStep Step);
  unsigned tighten(unsigned Pack, PackStep::Place Where);
  unsigned combine(const SmallVector<Gather, 0> &Gathers) {
    return addUp({PackStep::Combine, PackStep::InBlock, {}, Gathers});
  }
  SharedKernel kernelOf(const Round &Together) const;
  unsigned multiply(const Round &Products, const SharedKernel &Kernel);
  void leave(PackStep::Place Where);

  const Region &R;
  const RingGraph &Graph;
  const LaneField &Field;
  unsigned Lanes;
  std::vector<Slot> Slots;
  std::vector<PackStep> Steps;
  DenseMap<unsigned, unsigned> Tightened;
  bool Failed = false;
};

unsigned Planner::append(PackStep Step) {
  if (Step.Op != PackStep::Carry) {
    Failed |= !Step.Kernel;
    Step.Format =
        Step.Kernel ? Step.Kernel->result() : tightFormat(Field.Layout);
  }
  Steps.push_back(std::move(Step));
  return Steps.size() - 1;
}

void Planner::assign(ArrayRef<unsigned> Nodes, unsigned Pack) {
  for (auto [Lane, Node] : enumerate(Nodes))
    Slots[Node] = {Pack, unsigned(Lane)};
}

unsigned Planner::enter(ArrayRef<Value *> Values, PackStep::Place Where) {
  unsigned Bits = 1;
  for (Value *V : Values)
    if (V)
      Bits = std::max(Bits, upperBound(V).bits());
  PackStep Step{PackStep::Enter, Where, SmallVector<Value *, 8>(Values)};
  Step.Kernel = share(buildEntry(Field.Layout, Bits));
  return append(std::move(Step));
}

/// Entries share packs in the order of their use. Those that are the same each
/// time go apart, to be converted once.
void Planner::enterAll(ArrayRef<unsigned> Nodes, ArrayRef<Round> Rounds) {
  SetVector<unsigned> Used;
  for (const Round &Together : Rounds)
    for (auto Side : {&RingNode::A, &RingNode::B})
      for (unsigned Node : Together)
        for (unsigned Operand : make_first_range(Graph[Node].*Side))
          Used.insert(Operand);
  Used.insert(Nodes.begin(), Nodes.end());

  SmallVector<unsigned> Fixed, Varying;
  for (unsigned Node : Used) {
    if (Graph[Node].Op != RingNode::Entry)
      continue;
    auto *I = dyn_cast<Instruction>(Graph[Node].Source);
    bool IsFixed = R.Entering ? !I || I->getParent() != R.Block
                              : isa<Constant>(Graph[Node].Source);
    (IsFixed ? Fixed : Varying).push_back(Node);
  }
  auto EnterEach = [&](ArrayRef<unsigned> Left, PackStep::Place Where) {
    while (!Left.empty()) {
      ArrayRef<unsigned> Some = Left.take_front(Lanes);
      auto Source = [&](unsigned Node) { return Graph[Node].Source; };
      assign(Some, enter(to_vector(map_range(Some, Source)), Where));
      Left = Left.drop_front(Some.size());
    }
  };
  EnterEach(Fixed, R.Entering ? PackStep::BeforeLoop : PackStep::InBlock);
  EnterEach(Varying, PackStep::InBlock);
}

/// The phis whose next values are in \p Next keep those lanes, so the back edge
/// needs no permute.
std::optional<unsigned> Planner::carry(const Round &Next,
                                       const LimbFormat &Format,
                                       ArrayRef<unsigned> Nodes) {
  SmallVector<Value *, 8> Initial(Next.size());
  SmallVector<std::pair<unsigned, unsigned>> Phis;
  for (unsigned Node : Nodes) {
    if (Graph[Node].Op != RingNode::Carried)
      continue;
    unsigned Lane = find(Next, *onlyNode(Graph[Node].A)) - Next.begin();
    if (Lane == Next.size())
      continue;
    Initial[Lane] =
        cast<PHINode>(Graph[Node].Source)->getIncomingValueForBlock(R.Entering);
    Phis.emplace_back(Node, Lane);
  }
  if (Phis.empty())
    return std::nullopt;

  PackStep Step{PackStep::Carry};
  Step.Operands = {enter(Initial, PackStep::BeforeLoop)};
  Step.Format = Steps.back().Format.hull(Format);
  Step.Phis.resize(Next.size());
  for (auto [Node, Lane] : Phis)
    Step.Phis[Lane] = cast<PHINode>(Graph[Node].Source);
  unsigned Pack = append(std::move(Step));
  for (auto [Node, Lane] : Phis)
    Slots[Node] = {Pack, Lane};
  return Pack;
}

/// Finds the gather with \p Lane free that gains the least by taking \p Node.
void Planner::place(unsigned Node, int Coefficient, unsigned Lane,
                    SmallVectorImpl<Gather> &Gathers) const {
  const RingNode &N = Graph[Node];
  bool IsChoice = N.Op == RingNode::Choice;
  Slot IfTrue = Slots[IsChoice ? *onlyNode(N.A) : Node],
       IfFalse = Slots[IsChoice ? *onlyNode(N.B) : Node];
  auto WithPacks = [&](const Gather &G) {
    SmallVector<unsigned, 2> Packs = G.Packs;
    for (unsigned Pack : {IfFalse.Pack, IfTrue.Pack})
      if (!is_contained(Packs, Pack))
        Packs.push_back(Pack);
    return Packs;
  };
  auto Penalty = [&](const Gather &G) {
    bool HasCoefficient = any_of(
        G.Picks, [&](const Pick &P) { return P.Coefficient == Coefficient; });
    return 2 * (WithPacks(G).size() - G.Packs.size()) + !HasCoefficient;
  };
  Gather *Best = nullptr;
  for (Gather &G : Gathers)
    if (!G.Picks[Lane].Coefficient && WithPacks(G).size() <= 2 &&
        (!Best || Penalty(G) < Penalty(*Best)))
      Best = &G;
  if (!Best) {
    Best = &Gathers.emplace_back();
    Best->Picks.resize(Lanes);
  }
  Best->Packs = WithPacks(*Best);
  auto Index = [&](Slot S) {
    return (S.Pack == Best->Packs[0] ? 0 : Lanes) + S.Lane;
  };
  Best->Picks[Lane] = {Coefficient, Index(IfFalse),
                       IsChoice ? N.Source : nullptr, Index(IfTrue)};
}

SmallVector<Gather, 0> Planner::gather(ArrayRef<Combination> Sums) const {
  // The longest sums go first, and the others fit in beside them.
  SmallVector<unsigned> Order = to_vector(seq<unsigned>(Sums.size()));
  sort(Order, [&](unsigned A, unsigned B) {
    return std::pair(Sums[B].size(), A) < std::pair(Sums[A].size(), B);
  });
  SmallVector<Gather, 0> Gathers;
  for (unsigned Lane : Order)
    for (auto [Node, Coefficient] : Sums[Lane])
      place(Node, Coefficient, Lane, Gathers);
  // An idle lane may hold anything, so it asks for no mask and no permute.
  for (Gather &G : Gathers)
    for (auto [Lane, P] : enumerate(G.Picks))
      if (Lane >= Sums.size() || !P.Coefficient)
        P = {Lane < Sums.size() ? 0 : G.Picks[0].Coefficient, unsigned(Lane)};
  // The newest pack is the last to arrive, so it is the last to be added.
  std::multimap<unsigned, Gather> ByAge;
  for (Gather &G : Gathers)
    ByAge.emplace(*max_element(G.Packs), std::move(G));
  return to_vector<0>(make_second_range(ByAge));
}

SmallVector<Summand> Planner::summands(ArrayRef<Gather> Gathers) const {
  SmallVector<Summand> Summands;
  for (const Gather &G : Gathers) {
    Interval Coefficient = Interval::point(G.Picks.front().Coefficient);
    for (const Pick &P : G.Picks)
      Coefficient = Coefficient.hull(Interval::point(P.Coefficient));
    Summands.push_back(
        {Steps[G.Packs.front()].Format.hull(Steps[G.Packs.back()].Format),
         Coefficient});
  }
  return Summands;
}

/// Sets the kernel of a step that adds up its gathers.
unsigned Planner::addUp(PackStep Step) {
  auto Build = Step.Op == PackStep::Leave ? buildExit : buildSum;
  Step.Kernel = share(Build(Field.Layout, summands(Step.Gathers)));
  if (!Step.Kernel) {
    for (Gather &G : Step.Gathers)
      for (unsigned &Pack : G.Packs)
        Pack = tighten(Pack, Step.Where);
    Step.Kernel = share(Build(Field.Layout, summands(Step.Gathers)));
  }
  return append(std::move(Step));
}

/// \p Pack with its limbs carried, which makes room for larger sums.
unsigned Planner::tighten(unsigned Pack, PackStep::Place Where) {
  auto [Known, IsNew] = Tightened.try_emplace(Pack);
  if (IsNew) {
    PackStep Step{PackStep::Combine, Where, {}, {Gather{{Pack}}}};
    for (unsigned Lane : seq(Lanes))
      Step.Gathers[0].Picks.push_back({1, Lane});
    Step.Kernel = share(buildSum(Field.Layout, summands(Step.Gathers)));
    Known->second = append(std::move(Step));
  }
  return Known->second;
}

/// A round of squares, or of products by one constant, has a kernel with one
/// operand. Sums get theirs later.
SharedKernel Planner::kernelOf(const Round &Together) const {
  if (Graph[Together[0]].Op == RingNode::Sum)
    return nullptr;
  std::optional<BigInt> Factor = Graph.constantFactor(Together[0]);
  SharedKernel Kernel;
  if (all_of(Together, [&](unsigned X) { return Graph.isSquare(X); }))
    Kernel = Field.Square;
  else if (Factor && all_of(Together, [&](unsigned X) {
             return Graph.constantFactor(X) == Factor;
           }))
    Kernel = share(buildMultiple(Field.Layout, *Factor));
  return Kernel ? Kernel : Field.Product;
}

unsigned Planner::multiply(const Round &Products, const SharedKernel &Kernel) {
  SmallVector<Combination, 8> Sides[2], Distinct;
  for (unsigned Node : Products) {
    // With the longer sums on one side, the other needs few gathers.
    const Combination *Long = &Graph[Node].A, *Short = &Graph[Node].B;
    if (Long->size() < Short->size())
      std::swap(Long, Short);
    Sides[0].push_back(*Long);
    Sides[1].push_back(*Short);
    for (const Combination *Sum : {Long, Short})
      if (!is_contained(Distinct, *Sum))
        Distinct.push_back(*Sum);
  }

  PackStep Step{PackStep::Multiply};
  Step.Kernel = Kernel;
  if (Kernel->Claim.Operands.size() == 1) {
    Step.Operands = {combine(gather(Sides[0]))};
  } else if (Distinct.size() <= Lanes && gather(Sides[1]).size() > 2) {
    // Long sums are worked out once, and then dealt to both sides.
    unsigned Shared = combine(gather(Distinct));
    for (ArrayRef<Combination> Side : Sides) {
      Gather Dealt{{Shared}, SmallVector<Pick, 8>(Lanes, {1})};
      for (auto [P, Sum] : zip(Dealt.Picks, Side))
        P.Index = find(Distinct, Sum) - Distinct.begin();
      Step.Operands.push_back(combine({Dealt}));
    }
  } else {
    for (ArrayRef<Combination> Side : Sides)
      Step.Operands.push_back(combine(gather(Side)));
  }
  return append(std::move(Step));
}

void Planner::leave(PackStep::Place Where) {
  PackStep Step{PackStep::Leave, Where};
  SmallVector<Combination, 8> Sums;
  auto Flush = [&] {
    Step.Gathers = gather(Sums);
    addUp(std::exchange(Step, {PackStep::Leave, Where}));
    Sums.clear();
  };
  for (const RegionExit &Exit : R.Exits) {
    if (Exit.AfterLoop != (Where == PackStep::AfterLoop))
      continue;
    Step.Values.push_back(Exit.Call);
    Sums.push_back(Exit.Value);
    if (Sums.size() == Lanes)
      Flush();
  }
  if (!Sums.empty())
    Flush();
}

std::optional<Plan> Planner::run() {
  std::vector<unsigned> Nodes = R.neededNodes();
  std::vector<Round> Rounds = scheduleRounds(Graph, Nodes, Lanes);
  enterAll(Nodes, Rounds);
  SmallVector<std::optional<unsigned>> Phis;
  SmallVector<SharedKernel> Kernels;
  for (const Round &Together : Rounds) {
    SharedKernel Kernel = Kernels.emplace_back(kernelOf(Together));
    Phis.push_back(carry(Together,
                         Kernel ? Kernel->result() : tightFormat(Field.Layout),
                         Nodes));
  }

  for (auto [Together, Kernel, Phi] : zip(Rounds, Kernels, Phis)) {
    auto SumOf = [&](unsigned Node) { return Graph[Node].A; };
    unsigned Pack =
        Kernel ? multiply(Together, Kernel)
               : combine(gather(to_vector<8>(map_range(Together, SumOf))));
    assign(Together, Pack);
    if (Phi)
      Steps[*Phi].Operands.push_back(Pack);
  }
  leave(PackStep::InBlock);
  leave(PackStep::AfterLoop);
  if (Failed)
    return std::nullopt;
  return Plan{Lanes, std::move(Steps)};
}

} // namespace

std::optional<Plan> planRegion(const Region &R, const LaneField &Field,
                               unsigned Lanes) {
  return Planner(R, Field, Lanes).run();
}

} // namespace modfold::lanes
