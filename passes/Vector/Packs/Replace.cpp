// One packed node stands for all the vector code, and one for each exit. The
// planner treats them like any others, and calls back when it writes them.

#include "modfold/Check/Rewrite.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Wide.h"
#include "modfold/Vector/Packs/Packing.h"

using namespace llvm;

namespace modfold {
namespace {

class PackWriter {
public:
  PackWriter(const Products &Work, Packing Steps, BigInt Max)
      : Steps(std::move(Steps)), Max(std::move(Max)),
        Places{Work.BeforeLoop.value_or(Work.At).Before, Work.At.Before,
               Work.AfterLoop.value_or(Work.At).Before},
        Exits(Work.Exits.size()) {}
  void run(const Handover &With);
  Value *exit(unsigned Number) const { return Exits[Number]; }

private:
  Value *call(ArrayRef<Term> Terms, ArrayRef<Value *> Operands,
              ArrayRef<Format> Formats);
  Value *enter(const PackStep &Step);
  Value *carry(const PackStep &Step);
  Value *combine(const PackStep &Step);
  Value *multiply(const PackStep &Step);
  Format usual() const { return {Max, Given->Blank.Result.Scale}; }

  Packing Steps;
  /// The bound on every pack.
  BigInt Max;
  Instruction *Places[3];
  const Handover *Given = nullptr;
  std::vector<Value *> Packs, Exits;
};

} // namespace

Value *PackWriter::call(ArrayRef<Term> Terms, ArrayRef<Value *> Operands,
                        ArrayRef<Format> Formats) {
  RingOp Op = Given->Blank.inLanes(Steps.Lanes);
  Op.IsLoose = true;
  append_range(Op.Terms, Terms);
  append_range(Op.Operands, Formats);
  Op.Result = usual();
  return createRingOp(Given->B, Op, Operands);
}

Value *PackWriter::enter(const PackStep &Step) {
  IRBuilderBase &B = Given->B;
  Format Longest{BigInt::powerOfTwo(NarrowBits), usual().Scale};
  for (std::optional<unsigned> Input : Step.Numbers)
    if (Input)
      Longest.Max = std::max(Longest.Max, Given->Operands[*Input].second.Max);
  Type *Ty = B.getIntNTy(Longest.Max.bits());
  Value *Pack = Constant::getNullValue(FixedVectorType::get(Ty, Steps.Lanes));
  for (auto [Lane, Input] : enumerate(Step.Numbers))
    if (Input)
      Pack = B.CreateInsertElement(
          Pack, B.CreateZExtOrTrunc(Given->Operands[*Input].first, Ty), Lane);
  return call(Term{1, {0}}, Pack, Longest);
}

Value *PackWriter::carry(const PackStep &Step) {
  Value *First = Packs[Step.Operands.front()];
  Given->B.SetInsertPoint(Places[PackStep::InBlock]->getParent()->begin());
  PHINode *Phi = Given->B.CreatePHI(First->getType(), 2);
  Phi->addIncoming(First, Places[PackStep::BeforeLoop]->getParent());
  for (auto [Lane, Old] : enumerate(Step.Phis))
    if (Old)
      Given->Change.Phis.push_back({Old, Phi, unsigned(Lane)});
  return Phi;
}

Value *PackWriter::combine(const PackStep &Step) {
  IRBuilderBase &B = Given->B;
  const BigInt &M = Given->Blank.Modulus;
  SmallVector<Term> Terms;
  SmallVector<Value *> Operands;
  SmallVector<Format> Formats;
  for (const Gather &G : Step.Gathers) {
    Term &T = Terms.emplace_back(Term{G.Coefficients[0]});
    auto AddFactor = [&](Value *X, const Format &Held) {
      T.Factors.push_back(Operands.size());
      Operands.push_back(X);
      Formats.push_back(Held);
    };
    if (!all_equal(G.Coefficients)) {
      T.Coefficient = 1;
      SmallVector<Constant *> Each;
      for (BigInt Coefficient : G.Coefficients)
        Each.push_back(constantOf(B.getIntNTy(M.bits()), Coefficient % M));
      AddFactor(ConstantVector::get(Each), {M - 1});
    }
    auto Pick = [&](ArrayRef<int> Indices) {
      return B.CreateShuffleVector(Packs[G.Packs.front()],
                                   Packs[G.Packs.back()], Indices);
    };
    Value *X = !G.Condition && equal(G.Indices, seq<int>(Steps.Lanes))
                   ? Packs[G.Packs.front()]
                   : Pick(G.Indices);
    AddFactor(
        G.Condition ? B.CreateSelect(G.Condition, Pick(G.IndicesIfTrue), X) : X,
        usual());
  }
  return call(Terms.empty() ? Term{0} : ArrayRef(Terms), Operands, Formats);
}

Value *PackWriter::multiply(const PackStep &Step) {
  SmallVector<Value *, 2> Operands;
  for (unsigned Operand : Step.Operands)
    Operands.push_back(Packs[Operand]);
  return call(Step.Factor ? Term{*Step.Factor, {0}}
                          : Term{1,
                                 {0, unsigned(Operands.size() - 1)},
                                 /*OverR=*/usual().Scale != 0},
              Operands, SmallVector<Format, 2>(Operands.size(), usual()));
}

void PackWriter::run(const Handover &With) {
  Given = &With;
  for (const PackStep &Step : Steps.Steps) {
    moveTo(With.B, Places[Step.Where]);
    Packs.push_back(Step.Op == PackStep::Enter      ? enter(Step)
                    : Step.Op == PackStep::Carry    ? carry(Step)
                    : Step.Op == PackStep::Multiply ? multiply(Step)
                                                    : combine(Step));
    if (Step.Op == PackStep::Leave)
      for (auto [Lane, Number] : enumerate(Step.Numbers))
        Exits[*Number] = With.B.CreateExtractElement(Packs.back(), Lane);
  }
  for (auto [Step, Phi] : zip(Steps.Steps, Packs))
    if (Step.Op == PackStep::Carry)
      cast<PHINode>(Phi)->addIncoming(Packs[Step.Operands.back()],
                                      Places[PackStep::InBlock]->getParent());
}

/// Keeps the nodes that are still used, each after those that it needs.
static void sortNodes(Region &G, const BitVector &Replaced) {
  DenseMap<const Channel *, SmallVector<unsigned, 2>> Arms;
  for (const Sink &S : G.Sinks)
    if (S.Into && isa<SelectInst>(S.Into->leader()))
      Arms[S.Into].push_back(S.From);
  std::vector<Node> Sorted;
  DenseMap<unsigned, unsigned> Places;
  std::function<unsigned(unsigned)> Visit = [&](unsigned Index) {
    if (Places.contains(Index))
      return Places[Index];
    Node N = std::move(G.Nodes[Index]);
    for_each(Arms.lookup(N.Via), Visit);
    for (Term &T : N.Terms)
      for (unsigned &Factor : T.Factors)
        Factor = Visit(Factor);
    Sorted.push_back(std::move(N));
    return Places[Index] = Sorted.size() - 1;
  };
  for (unsigned Index : seq(Replaced.size()))
    if (!Replaced[Index])
      Visit(Index);
  for (Sink &S : G.Sinks)
    S.From = Visit(S.From);
  G.Nodes = std::move(Sorted);
}

void replaceStretch(const Products &Work, Packing Steps,
                    const lanes::LaneLayout &Layout) {
  Region &G = Work.G;
  BigInt Max = lanes::tightFormat(Layout).max();
  Node Vectors{Node::Packed, Work.At};
  for (unsigned Input : Steps.Inputs)
    Vectors.Terms.push_back({1, {Input}});
  auto Writer = std::make_shared<PackWriter>(Work, std::move(Steps), Max);
  Vectors.Write = [Writer](const Handover &With) {
    Writer->run(With);
    return nullptr;
  };
  unsigned Shared = G.Nodes.size();
  G.Nodes.push_back(std::move(Vectors));

  DenseMap<unsigned, unsigned> Successors, Uses;
  for (unsigned Index : seq(Work.Replaced.size()))
    if (!Work.Replaced[Index])
      for (const Term &T : G.Nodes[Index].Terms)
        for (unsigned Factor : T.Factors)
          ++Uses[Factor];
  for (const Sink &S : G.Sinks)
    ++Uses[S.From];
  for (auto [Number, Exit] : enumerate(Work.Exits)) {
    Successors[Exit.Node] = G.Nodes.size();
    Node &N = G.Nodes.emplace_back(
        Node{Node::Packed, Exit.IsAfterLoop ? *Work.AfterLoop : Work.At});
    N.Max = Max;
    N.Terms = {{1, {Shared}}};
    N.Write = [Writer, Number = Number](const Handover &) {
      return Writer->exit(Number);
    };
    // A loose number is long, so its users share one reduction.
    if (Uses[Exit.Node] > 1) {
      Node Reduced{Node::Sum, N.At};
      Reduced.Terms = {{1, {Successors[Exit.Node]++}}};
      G.Nodes.push_back(std::move(Reduced));
    }
  }
  auto Redirect = [&](unsigned &Index) {
    Index = Successors.contains(Index) ? Successors[Index] : Index;
  };
  SmallPtrSet<const Channel *, 8> Gone;
  for (unsigned Index : seq(Work.Replaced.size()))
    if (!Work.Replaced[Index])
      for (Term &T : G.Nodes[Index].Terms)
        for_each(T.Factors, Redirect);
    else if (G.Nodes[Index].Via)
      Gone.insert(G.Nodes[Index].Via);
  erase_if(G.Sinks, [&](const Sink &S) { return Gone.contains(S.Into); });
  for (Sink &S : G.Sinks)
    Redirect(S.From);
  sortNodes(G, Work.Replaced);
}

} // namespace modfold
