// Gives every atom a lane of a pack, and turns linear sums into gathers.

#include "modfold/Vector/Packs/Packing.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace modfold {
namespace {

class Packer {
public:
  Packer(const Products &Work, unsigned Lanes)
      : Work(Work), Lanes(Lanes), Out{Lanes} {}
  Packing run();

private:
  struct Seat {
    unsigned Pack, Lane;
  };

  unsigned append(PackStep Step);
  void assign(ArrayRef<unsigned> Nodes, unsigned Pack);
  unsigned input(unsigned Node);
  void enterAll(ArrayRef<Round> Rounds);
  std::optional<unsigned> carry(const Round &Next);
  void place(const Term &T, unsigned Lane,
             SmallVectorImpl<Gather> &Gathers) const;
  SmallVector<Gather, 0> gather(ArrayRef<unsigned> Sums) const;
  unsigned combine(SmallVector<Gather, 0> Gathers) {
    return append(
        {PackStep::Combine, PackStep::InBlock, {}, std::move(Gathers)});
  }
  unsigned multiply(const Round &Together);
  void leave(PackStep::Place Where);

  const Products &Work;
  unsigned Lanes;
  Packing Out;
  DenseMap<unsigned, Seat> Seats;
};

} // namespace

unsigned Packer::append(PackStep Step) {
  Out.Steps.push_back(std::move(Step));
  return Out.Steps.size() - 1;
}

void Packer::assign(ArrayRef<unsigned> Nodes, unsigned Pack) {
  for (auto [Lane, Node] : enumerate(Nodes))
    Seats[Node] = {Pack, unsigned(Lane)};
}

unsigned Packer::input(unsigned Node) {
  Out.Inputs.push_back(Node);
  return Out.Inputs.size() - 1;
}

/// Inputs share packs in the order of their use. Those that are the same each
/// time go apart, to be converted once.
void Packer::enterAll(ArrayRef<Round> Rounds) {
  SetVector<unsigned> Used;
  for (const Round &Together : Rounds)
    for (unsigned Side : seq(Work[Together[0]].Sources.size()))
      for (unsigned Node : Together)
        for (const Term &T : Work.termsOf(Work[Node].Sources[Side]))
          Used.insert(T.Factors[0]);
  Used.insert(Work.Needed.begin(), Work.Needed.end());

  SmallVector<unsigned> Fixed, Varying;
  for (unsigned Index : Used)
    if (const Node &N = Work.G.Nodes[Index]; Work[Index].Is == Products::Input)
      (N.constant() || (Work.BeforeLoop &&
                        N.At.Before->getParent() != Work.At.Before->getParent())
           ? Fixed
           : Varying)
          .push_back(Index);
  auto EnterEach = [&](ArrayRef<unsigned> Left, PackStep::Place Where) {
    while (!Left.empty()) {
      ArrayRef<unsigned> Some = Left.take_front(Lanes);
      PackStep Step{PackStep::Enter, Where};
      for (unsigned Node : Some)
        Step.Numbers.push_back(input(Node));
      assign(Some, append(std::move(Step)));
      Left = Left.drop_front(Some.size());
    }
  };
  EnterEach(Fixed, Work.BeforeLoop ? PackStep::BeforeLoop : PackStep::InBlock);
  EnterEach(Varying, PackStep::InBlock);
}

/// The phis whose next values are in \p Next keep those lanes, so the back edge
/// needs no permute.
std::optional<unsigned> Packer::carry(const Round &Next) {
  PackStep First{PackStep::Enter, PackStep::BeforeLoop}, Step{PackStep::Carry};
  First.Numbers.resize(Next.size());
  Step.Phis.resize(Next.size());
  for (unsigned Node : Work.Needed)
    if (const Products::Atom &Phi = Work[Node];
        Phi.Is == Products::Carried && is_contained(Next, Phi.Sources[1])) {
      unsigned Lane = find(Next, Phi.Sources[1]) - Next.begin();
      First.Numbers[Lane] = input(Phi.Sources[0]);
      Step.Phis[Lane] = cast<PHINode>(Work.G.Nodes[Node].Source);
      Seats[Node] = {unsigned(Out.Steps.size() + 1), Lane};
    }
  if (size_t(count(Step.Phis, nullptr)) == Next.size())
    return std::nullopt;
  Step.Operands = {append(std::move(First))};
  return append(std::move(Step));
}

/// Finds the gather with \p Lane free that gains the least by taking \p T.
void Packer::place(const Term &T, unsigned Lane,
                   SmallVectorImpl<Gather> &Gathers) const {
  unsigned Node = T.Factors[0];
  int Coefficient = int(T.Coefficient.lowWord());
  Value *Condition =
      Work[Node].Is == Products::Choice
          ? cast<SelectInst>(Work.G.Nodes[Node].Source)->getCondition()
          : nullptr;
  Seat IfTrue = Seats.at(Condition ? Work[Node].Sources[0] : Node),
       IfFalse = Seats.at(Condition ? Work[Node].Sources[1] : Node);
  auto WithPacks = [&](const Gather &G) {
    SmallVector<unsigned, 2> Packs = G.Packs;
    for (unsigned Pack : {IfFalse.Pack, IfTrue.Pack})
      if (!is_contained(Packs, Pack))
        Packs.push_back(Pack);
    return Packs;
  };
  auto Penalty = [&](const Gather &G) {
    return 2 * (WithPacks(G).size() - G.Packs.size()) +
           !is_contained(G.Coefficients, Coefficient);
  };
  Gather *Best = nullptr;
  for (Gather &G : Gathers)
    if (!G.Coefficients[Lane] && WithPacks(G).size() <= 2 &&
        (!Condition || !G.Condition || G.Condition == Condition) &&
        (!Best || Penalty(G) < Penalty(*Best)))
      Best = &G;
  if (!Best) {
    auto InPlace = to_vector<8>(seq<int>(Lanes));
    Best = &Gathers.emplace_back(
        Gather{{}, SmallVector<int, 8>(Lanes), InPlace, InPlace});
  }
  Best->Packs = WithPacks(*Best);
  auto Index = [&](Seat S) {
    return (S.Pack == Best->Packs[0] ? 0 : Lanes) + S.Lane;
  };
  Best->Coefficients[Lane] = Coefficient;
  Best->Indices[Lane] = Index(IfFalse);
  Best->IndicesIfTrue[Lane] = Index(IfTrue);
  Best->Condition = Condition ? Condition : Best->Condition;
}

SmallVector<Gather, 0> Packer::gather(ArrayRef<unsigned> Sums) const {
  // The longest sums go first, and the others fit in beside them.
  std::multimap<size_t, unsigned, std::greater<>> Order;
  for (auto [Lane, Sum] : enumerate(Sums))
    Order.emplace(Work.termsOf(Sum).size(), Lane);
  SmallVector<Gather, 0> Gathers;
  for (unsigned Lane : make_second_range(Order))
    for (const Term &T : Work.termsOf(Sums[Lane]))
      place(T, Lane, Gathers);
  // An idle lane may hold anything, so it asks for no mask.
  for (Gather &G : Gathers)
    std::fill(G.Coefficients.begin() + Sums.size(), G.Coefficients.end(),
              G.Coefficients[0]);
  // The newest pack is the last to arrive, so it is the last to be added.
  std::multimap<unsigned, Gather> ByAge;
  for (Gather &G : Gathers)
    ByAge.emplace(*max_element(G.Packs), std::move(G));
  return to_vector<0>(make_second_range(ByAge));
}

unsigned Packer::multiply(const Round &Together) {
  PackStep Step{PackStep::Multiply};
  Step.Factor = Work.constantFactor(Together[0]);
  SmallVector<unsigned, 8> Sides[2];
  SmallSetVector<unsigned, 8> Distinct;
  for (unsigned Node : Together) {
    // With the longer sums on one side, the other needs few gathers.
    ArrayRef<unsigned> Both = Work[Node].Sources;
    bool Swaps = Work.termsOf(Both[0]).size() < Work.termsOf(Both[1]).size();
    for (unsigned Side : {0, 1})
      Distinct.insert(Sides[Side].emplace_back(Both[Side ^ Swaps]));
    if (Work.constantFactor(Node) != Step.Factor)
      Step.Factor.reset();
  }
  if (Step.Factor || Sides[0] == Sides[1]) {
    Step.Operands = {combine(gather(Sides[0]))};
  } else if (Distinct.size() <= Lanes && gather(Sides[1]).size() > 2) {
    // Long sums are worked out once, and then dealt to both sides.
    unsigned Shared = combine(gather(Distinct.getArrayRef()));
    for (ArrayRef<unsigned> Side : Sides) {
      Gather Dealt{
          {Shared}, SmallVector<int, 8>(Lanes, 1), SmallVector<int, 8>(Lanes)};
      for (auto [Index, Sum] : zip(Dealt.Indices, Side))
        Index = find(Distinct, Sum) - Distinct.begin();
      Step.Operands.push_back(combine({Dealt}));
    }
  } else {
    for (ArrayRef<unsigned> Side : Sides)
      Step.Operands.push_back(combine(gather(Side)));
  }
  return append(std::move(Step));
}

void Packer::leave(PackStep::Place Where) {
  PackStep Step{PackStep::Leave, Where};
  SmallVector<unsigned, 8> Sums;
  auto Flush = [&] {
    Step.Gathers = gather(std::exchange(Sums, {}));
    append(std::exchange(Step, {PackStep::Leave, Where}));
  };
  for (auto [Number, Exit] : enumerate(Work.Exits)) {
    if (Exit.IsAfterLoop != (Where == PackStep::AfterLoop))
      continue;
    Step.Numbers.push_back(Number);
    Sums.push_back(Exit.Sum);
    if (Sums.size() == Lanes)
      Flush();
  }
  if (!Sums.empty())
    Flush();
}

Packing Packer::run() {
  std::vector<Round> Rounds = scheduleRounds(Work, Lanes);
  enterAll(Rounds);
  SmallVector<std::optional<unsigned>> Phis;
  for (const Round &Together : Rounds)
    Phis.push_back(carry(Together));
  for (auto [Together, Phi] : zip(Rounds, Phis)) {
    auto SumOf = [&](unsigned Node) { return Work[Node].Sources[0]; };
    unsigned Pack =
        Work[Together[0]].Is == Products::Product
            ? multiply(Together)
            : combine(gather(to_vector<8>(map_range(Together, SumOf))));
    assign(Together, Pack);
    if (Phi)
      Out.Steps[*Phi].Operands.push_back(Pack);
  }
  leave(PackStep::InBlock);
  leave(PackStep::AfterLoop);
  return std::move(Out);
}

Packing Packing::of(const Products &Work, unsigned Lanes) {
  return Packer(Work, Lanes).run();
}

} // namespace modfold
