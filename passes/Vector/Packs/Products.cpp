#include "modfold/Vector/Packs/Products.h"
#include "modfold/Kernel/LaneField.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace modfold {

/// Each term costs a permute, and its coefficient uses up the bits that a
/// product leaves free.
static constexpr unsigned MaxTerms = 6;

static BigInt weightOf(ArrayRef<Term> Terms) {
  BigInt Weight;
  for (const Term &T : Terms)
    Weight += T.Coefficient.abs();
  return Weight;
}

Products::Terms Products::termsOf(unsigned Sum) const {
  return Atoms.contains(Sum) ? Terms{{1, {Sum}}} : G.Nodes[Sum].Terms;
}

SmallVector<unsigned> Products::operandsOf(unsigned Node) const {
  SmallVector<unsigned> Operands;
  if (const Atom &Own = (*this)[Node]; Own.Is != Carried)
    for (unsigned Source : Own.Sources)
      for (const Term &T : termsOf(Source))
        Operands.push_back(T.Factors[0]);
  return Operands;
}

/// Equal sums get one node.
unsigned Products::append(Terms Sum) {
  decltype(Known)::key_type Key;
  for (const Term &T : Sum)
    Key.emplace_back(T.Factors, T.Coefficient);
  auto [Entry, IsNew] = Known.try_emplace(std::move(Key), G.Nodes.size());
  if (IsNew)
    G.Nodes.emplace_back(Node{Node::Sum, At}).Terms = std::move(Sum);
  return Entry->second;
}

unsigned Products::constant(const BigInt &X) {
  return Atoms.insert({append({{X}}), {Input}}).first->first;
}

unsigned Products::linear(Terms Sum) {
  G.normalise(Sum);
  return Sum.size() == 1 && Sum[0].Coefficient == 1 ? Sum[0].Factors[0]
                                                    : append(std::move(Sum));
}

unsigned Products::worked(unsigned Sum) {
  return Atoms.insert({append({{1, {Sum}}}), {Worked, {Sum}}}).first->first;
}

unsigned Products::add(unsigned X, unsigned Y) {
  Terms Total = termsOf(X);
  Total.append(termsOf(Y));
  G.normalise(Total);
  if (Total.size() <= MaxTerms && weightOf(Total) <= lanes::MaxCoefficient)
    return linear(std::move(Total));
  return weightOf(termsOf(X)) > weightOf(termsOf(Y)) ? add(worked(X), Y)
                                                     : add(X, worked(Y));
}

unsigned Products::scale(unsigned X, const BigInt &Factor) {
  if (Factor.abs() > lanes::MaxCoefficient)
    return multiply(X, constant(Factor));
  Terms Scaled = termsOf(
      weightOf(termsOf(X)) * Factor.abs() > lanes::MaxCoefficient ? worked(X)
                                                                  : X);
  for (Term &T : Scaled)
    T.Coefficient *= Factor;
  return linear(std::move(Scaled));
}

unsigned Products::multiply(unsigned X, unsigned Y) {
  if (termsOf(X).empty() || termsOf(Y).empty())
    return linear({});
  unsigned Both = append({{1, {std::min(X, Y), std::max(X, Y)}}});
  return Atoms.insert({Both, {Product, {X, Y}}}).first->first;
}

unsigned Products::restated(unsigned Old) {
  return Sums.contains(Old) ? Sums[Old]
                            : Atoms.insert({Old, {Input}}).first->first;
}

void Products::restate(unsigned Old) {
  auto Read = [&](unsigned Source) {
    if (Late.contains(Source))
      Late.insert(Old);
    return restated(Source);
  };
  if (const Channel *Via = G.Nodes[Old].Via) {
    Atom Select{Choice};
    for (const Sink *Arm : Inputs[Via]) {
      unsigned X = Read(Arm->From);
      Select.Sources.push_back(
          Atoms.contains(X) && (*this)[X].Is != Choice ? X : worked(X));
    }
    Sums[Old] = Atoms.insert({Old, Select}).first->first;
    return;
  }
  if (G.Nodes[Old].hasProduct())
    Late.insert(Old);
  unsigned Total = linear({});
  for (const Term &T : Terms(G.Nodes[Old].Terms)) {
    SmallVector<unsigned, 2> Factors(map_range(T.Factors, Read));
    Total = add(Total, Factors.empty()
                           ? constant(T.Coefficient)
                           : scale(Factors.size() == 2
                                       ? multiply(Factors[0], Factors[1])
                                       : Factors[0],
                                   T.Coefficient));
  }
  Sums[Old] = Total;
}

/// Keeps a phi in its lane, if the stretch computes its next value.
void Products::carry(unsigned Phi) {
  auto From = [&](bool IsNext) {
    return (*find_if(Inputs[G.Nodes[Phi].Via],
                     [&](const Sink *S) {
                       return (S->At.Before->getParent() ==
                               At.Before->getParent()) == IsNext;
                     }))
        ->From;
  };
  if (!Sums.contains(From(/*IsNext=*/true)))
    return;
  unsigned Next = Sums[From(/*IsNext=*/true)];
  auto IsTaken = [&] {
    return any_of(make_second_range(Atoms), [&](const Atom &Other) {
      return Other.Is == Carried && Other.Sources[1] == Next;
    });
  };
  while (!Atoms.contains(Next) || (*this)[Next].Is < Worked || IsTaken())
    Next = worked(Next);
  Atoms[Phi] = {Carried, {From(/*IsNext=*/false), Next}};
  Sums[Phi] = Phi;
}

/// What needs no product stays scalar, if the block itself needs it so.
void Products::findExits() {
  SmallVector<std::pair<unsigned, const Site *>> Uses;
  auto AddUsesBy = [&](unsigned User) {
    const Node &N = G.Nodes[User];
    for (const Term &T : N.Terms)
      for (unsigned Factor : T.Factors)
        Uses.emplace_back(Factor, &N.At);
    if (N.Via && N.Source == N.Via->leader())
      for (const Sink *S : Inputs.lookup(N.Via))
        Uses.emplace_back(S->From, &S->At);
  };
  for (unsigned Old : seq(Replaced.size()))
    if (Sums.contains(Old))
      Replaced.set(Old);
    else
      AddUsesBy(Old);
  for (const Sink &S : G.Sinks)
    if (!S.Into)
      Uses.emplace_back(S.From, &S.At);

  MapVector<unsigned, bool> IsNeededInside;
  while (!Uses.empty()) {
    auto [Old, Where] = Uses.pop_back_val();
    if (!Replaced[Old])
      continue;
    bool IsHere = Where->Before->getParent() == At.Before->getParent();
    bool IsInside = IsHere || !AfterLoop;
    if (IsInside && !Late.contains(Old)) {
      Replaced.reset(Old);
      AddUsesBy(Old);
      continue;
    }
    IsNeededInside[Old] |= IsInside;
    IsInOrder &= !IsHere || At.Before->comesBefore(Where->Before);
  }
  for (unsigned Old : Replaced.set_bits())
    if (IsNeededInside.contains(Old))
      Exits.push_back({Old, Sums[Old], !IsNeededInside[Old]});
}

void Products::findNeeded() {
  SetVector<unsigned> Reached;
  for (const Exit &Each : Exits)
    for (const Term &T : termsOf(Each.Sum))
      Reached.insert(T.Factors[0]);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const Atom &Own = (*this)[Reached[Next]];
    for (unsigned Operand : operandsOf(Reached[Next]))
      Reached.insert(Operand);
    if (Own.Is == Carried)
      Reached.insert(Own.Sources[1]);
  }
  copy_if(make_first_range(Atoms), std::back_inserter(Needed),
          [&](unsigned Node) { return Reached.contains(Node); });
}

Products::Products(Region &G, const Stretch &Code, Sharing Shared)
    : G(G), At{Code.Last, Code.Last->getDebugLoc()}, Replaced(G.Nodes.size()) {
  for (const Sink &S : G.Sinks)
    Inputs[S.Into].push_back(&S);
  std::vector<unsigned> Uses(G.Nodes.size());
  for (const Node &N : G.Nodes)
    for (const Term &T : N.Terms)
      for (unsigned Factor : T.Factors)
        ++Uses[Factor];
  for (unsigned Old : seq(Replaced.size()))
    if (const Node &N = G.Nodes[Old];
        N.Is == Node::Sum ? Code.Members.contains(N.At.Before) && !N.constant()
                          : N.Via && Code.Members.contains(N.Source)) {
      At.Frequency = N.At.Frequency;
      restate(Old);
      bool IsShared =
          Uses[Old] > 1 && Late.contains(Old) && termsOf(Sums[Old]).size() > 1;
      HasSharedSums |= IsShared;
      if (IsShared && Shared == WorkOut)
        Sums[Old] = worked(Sums[Old]);
    }

  BasicBlock &Block = *Code.Last->getParent();
  BasicBlock *Entering = enteringBlock(Block),
             *Exit = Entering
                         ? succ_begin(&Block)[*succ_begin(&Block) == &Block]
                         : nullptr;
  if (Entering && Exit->getSinglePredecessor()) {
    double Seldom = At.Frequency / AssumedIterations;
    BeforeLoop = {Entering->getTerminator(), At.Location, Seldom};
    AfterLoop = {&*Exit->getFirstInsertionPt(), At.Location, Seldom};
    for (unsigned Old : seq(Replaced.size()))
      if (auto *Phi = dyn_cast_or_null<PHINode>(G.Nodes[Old].Source);
          Phi && G.Nodes[Old].Via && Phi->getParent() == &Block)
        carry(Old);
  }
  findExits();
  findNeeded();
}

} // namespace modfold
