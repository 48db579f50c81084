// Writes a region back as sums that have no strategy yet.

#include "modfold/Ring/Divisions.h"
#include "modfold/Ring/Plan.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace modfold {

void addFactors(Term &T, ArrayRef<unsigned> Items,
                SmallVectorImpl<unsigned> &Operands) {
  for (unsigned Item : Items) {
    if (!is_contained(Operands, Item))
      Operands.push_back(Item);
    T.Factors.push_back(find(Operands, Item) - Operands.begin());
  }
  sort(T.Factors);
}

Plan leaveUnplanned(const Region &G) {
  Plan Out;
  const Format Least = G.blankOp().least(),
               Loose = G.Lazy ? G.blankOp().least(Role::Open) : Least;
  auto AddSum = [&](ArrayRef<Term> Terms, const Format &Held, const Site &At) {
    Plan::Item Sum{nullptr, At, Held};
    KernelSpec &Spec = Out.Specs.emplace_back();
    for (const Term &T : Terms)
      addFactors(Spec.Terms.emplace_back(Term{T.Coefficient}), T.Factors,
                 Sum.Operands);
    Sum.Spec = &Spec;
    Out.Cost += costOfDividing(G, Out, Sum);
    Out.Items.push_back(std::move(Sum));
    return Out.Items.size() - 1;
  };

  BitVector Leaves(G.Nodes.size());
  DenseMap<const Channel *, SmallVector<unsigned, 2>> Inputs;
  for (auto [Index, S] : enumerate(G.Sinks))
    if (S.Into)
      Inputs[S.Into].push_back(Index);
    else
      Leaves.set(S.From);
  std::vector<unsigned> Held;
  auto Feed = [&](unsigned Index) {
    const Sink &S = G.Sinks[Index];
    assert(S.From < Held.size() && "a select's inputs come before it");
    const Format &Wanted = S.Into ? Loose : Least;
    // Remarks about this sum belong to the source's remainder.
    Site At{S.At.Before, G.Nodes[S.From].At.Location, S.At.Frequency};
    Out.Results[Index] = Wanted.contains(Out.Items[Held[S.From]].Held)
                             ? Held[S.From]
                             : AddSum(Term{1, {Held[S.From]}}, Wanted, At);
  };

  Out.Results.resize(G.Sinks.size());
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (N.Via && isa<SelectInst>(N.Source))
      for_each(Inputs[N.Via], Feed);
    SmallVector<Term, 2> Terms = N.Terms;
    for (Term &T : Terms)
      for (unsigned &Factor : T.Factors)
        Factor = Held[Factor];
    std::optional<BigInt> Known = N.constant();
    if (N.Is != Node::Sum)
      Out.Items.push_back({&N, N.At, N.Via ? Loose : G.formatOf(N)});
    else if (Known && (G.kernelModulus() || Known->isZero()))
      Out.Items.push_back(
          {nullptr, N.At, {G.Ring.reduce(*Known)}, /*IsConstant=*/true});
    else
      AddSum(Terms, Leaves[Index] ? Least : Loose, N.At);
    Held.push_back(Out.Items.size() - 1);
  }
  for (auto [Index, S] : enumerate(G.Sinks))
    if (!S.Into || !isa<SelectInst>(S.Into->leader()))
      Feed(Index);
  return Out;
}

} // namespace modfold
