// Builds regions from the results of the analyses.

#include "modfold/Ring/Region.h"
#include "modfold/Analysis/Frequencies.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Wide.h"
#include "modfold/Kernel/RunTime.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include <map>

using namespace llvm;

namespace modfold {

std::optional<BigInt> Node::constant() const {
  if (Is != Sum || Terms.size() > 1 ||
      (!Terms.empty() && !Terms[0].Factors.empty()))
    return std::nullopt;
  return Terms.empty() ? 0 : Terms[0].Coefficient;
}

unsigned Node::products() const {
  return count_if(Terms, [](const Term &T) { return T.Factors.size() == 2; });
}

std::optional<BigInt> Region::kernelModulus() const {
  if (Ring.Modulus.isZero() ||
      (!Ring.IsBinary && Ring.Modulus.bits() > MaxUnrolledBits))
    return std::nullopt;
  return Ring.Modulus;
}

BigInt Region::bound() const {
  return kernelModulus() ? Ring.bound() : BigInt::powerOfTwo(widthOf(Modulus));
}

unsigned Region::runTimeRadix() const {
  const Target &T = target();
  unsigned Bits = widthOf(Modulus);
  const Function &F = *Remainder->getFunction();
  // Two tiles are a fifth quicker as one kernel, but IFMA's loops beat that.
  unsigned Tiles = F.hasOptSize() || mayUseIFMA(F) ? 1 : 2;
  bool IsUnrolled = Bits <= (T.inliningLimits().AllowsCalls
                                 ? Tiles * MaxTileWords * T.wordBits()
                                 : MaxUnrolledBits);
  return IsUnrolled ? lengthInWords(Bits, T.wordBits()) : 0;
}

const Target &Region::target() const {
  const Function &F = *Remainder->getFunction();
  if (!kernelModulus() || Ring.IsBinary)
    return Target::of(F);
  // A lazy sum needs a spare bit, at least where there is a choice.
  unsigned Bits = bound().bits() + (bound().bits() == 16);
  // A version of a loop that seldom runs has no say.
  double Seldom = 1;
  for (const Node &N : Nodes)
    Seldom = std::max(Seldom, N.At.Frequency / 8);
  for (const Node &N : Nodes)
    if (N.Is == Node::Leaf && N.At.Frequency > Seldom)
      Bits = std::max(Bits, N.Max.bits());
  return IsInLanes && Bits <= 32 ? *VectorUnit::of(F)->targetsFor(Bits).front()
                                 : Target::of(F);
}

RingOp Region::blankOp() const {
  RingOp Op;
  Op.Method = Label;
  Op.Modulus = kernelModulus().value_or(0);
  Op.ModulusBits = kernelModulus() ? 0 : widthOf(Modulus);
  return Op;
}

void Region::normalise(SmallVectorImpl<Term> &Terms) const {
  for (Term &T : Terms)
    sort(T.Factors);
  sort(Terms, [](const Term &A, const Term &B) {
    return A.Factors.size() != B.Factors.size()
               ? A.Factors.size() > B.Factors.size()
               : A.Factors < B.Factors;
  });
  SmallVector<Term, 2> Collected;
  for (Term &T : Terms)
    if (!Collected.empty() && Collected.back().Factors == T.Factors)
      Collected.back().Coefficient =
          Ring.add(Collected.back().Coefficient, T.Coefficient);
    else
      Collected.push_back(std::move(T));
  BigInt Half = Ring.IsBinary ? 0 : Ring.Modulus >> 1;
  for (Term &T : Collected)
    if (T.Coefficient.abs() > Half)
      T.Coefficient = Ring.reduce(T.Coefficient + Half) - Half;
  erase_if(Collected, [](const Term &T) { return T.Coefficient.isZero(); });
  Terms = std::move(Collected);
}

namespace {

class RegionBuilder {
public:
  RegionBuilder(Module &M, ModuleAnalysisManager &AM, const Reductions &Found)
      : Flow(AM.getResult<ChannelAnalysis>(M)),
        R(AM.getResult<RangeAnalysis>(M)), Found(Found),
        FAM(functionAnalyses(M, AM)), Often(FAM) {}
  std::vector<Region> run(Module &M, Neighbours GroupOf);

private:
  /// Whether \p U passes a residue from one part of a region to another.
  bool isInternal(const Use &U) const {
    Demand Asked = Found.demandOf(U);
    return Asked.Is == Demand::REDUCED && Asked.Modulus == Found.residueOf(U);
  }
  void partition(ArrayRef<Value *> Residues, Neighbours GroupOf);
  void addStandIns(Value *V);
  void addNode(Value *V);
  void addSinks(Value *V);
  void addInputs(const Channel &Into);
  bool isMostlyInLanes();

  Site site(Instruction *Before, const Instruction *Like = nullptr);
  Instruction *conversionPoint(Value *V, Instruction *User);
  unsigned add(Node N);
  unsigned sum(SmallVector<Term, 2> Terms, const Site &At);
  unsigned leaf(Value *V, const Interval &Range, Instruction *User);
  unsigned enter(Value *V, const Interval &Range, Instruction *User);
  unsigned meaning(Use &U, Instruction *User);
  unsigned reading(Use &U, const Interval &Window);

  const Channels &Flow;
  const Ranges &R;
  const Reductions &Found;
  FunctionAnalysisManager &FAM;
  Frequencies Often;

  std::vector<Region> Regions;
  DenseMap<Value *, unsigned> NodeOf;

  DenseMap<Value *, SmallVector<Instruction *, 1>> StandIns;

  std::map<std::tuple<Region *, Value *, BasicBlock *, BigInt>, unsigned>
      Leaves;
  DenseMap<std::pair<Region *, unsigned>, unsigned> Unbiased;
  Region *G = nullptr;
};

} // namespace

void RegionBuilder::partition(ArrayRef<Value *> Residues, Neighbours GroupOf) {
  DenseMap<Value *, unsigned> Number;
  for (Value *V : Residues)
    Number.try_emplace(V, Number.size());
  IntEqClasses Classes(Residues.size());
  DenseMap<std::pair<const void *, Value *>, unsigned> Groups;
  for (Value *V : Residues) {
    Classes.join(Number[V], Number[Flow.leader(V)]);
    if (const void *Group = GroupOf ? GroupOf(V) : nullptr)
      Classes.join(Number[V],
                   Groups.try_emplace({Group, Found.residueOf(V)}, Number[V])
                       .first->second);
    for (Use &U : V->uses())
      if (isInternal(U)) {
        const Channel *Into = Flow.fedBy(U);
        Classes.join(Number[V], Number[Into ? Into->leader() : U.getUser()]);
      }
  }
  Classes.compress();
  Regions.resize(Classes.getNumClasses());
  for (auto [Index, V] : enumerate(Residues)) {
    Region &Owner = Regions[Classes[Index]];
    Owner.Modulus = Found.residueOf(V);
    if (Owner.Replaces.empty())
      Owner.Ring = scalarsOf(Owner.Modulus);
    Owner.Replaces.push_back(V);
    if (!Owner.Remainder && modulusOf(V))
      Owner.Remainder = cast<Instruction>(V);
    Owner.Public &= !modulusOf(V) || isPublic(*cast<Instruction>(V));
    if (const RingOp *Op = ringOp(V)) {
      Owner.Label = Op->Method;
      Owner.Lazy |= Op->Result.Is == Role::Open ||
                    any_of(Op->Operands,
                           [](const Format &F) { return F.Is == Role::Open; });
    }
  }
}

Site RegionBuilder::site(Instruction *Before, const Instruction *Like) {
  DebugLoc Location = (Like ? Like : Before)->getDebugLoc();
  // Arithmetic may come before the load of its modulus.
  auto *Modulus = dyn_cast<Instruction>(G->Modulus);
  if (Modulus && !FAM.getResult<DominatorTreeAnalysis>(*Modulus->getFunction())
                      .dominates(Modulus, Before))
    Before = pointAfter(Modulus);
  return {Before, Location, Often.of(*Before->getParent())};
}

/// Beside the definition of \p V, unless its user runs less often. Each block
/// has one such place, so its users can share a conversion.
Instruction *RegionBuilder::conversionPoint(Value *V, Instruction *User) {
  Instruction *After = pointAfter(V);
  BasicBlock &Block = *User->getParent();
  // A loop that is seldom entered pays for its own conversions.
  const Loop *Outermost = nullptr;
  for (const Loop *L =
           FAM.getResult<LoopAnalysis>(*Block.getParent()).getLoopFor(&Block);
       After && L && !L->contains(After); L = L->getParentLoop())
    Outermost = L;
  if (BasicBlock *Entry = Outermost ? Outermost->getLoopPreheader() : nullptr;
      Entry && 4 * Often.of(*Entry) < Often.of(*After->getParent()))
    After = &*Entry->getFirstInsertionPt();
  if (After && (After->getParent() == &Block || isa<CatchSwitchInst>(User) ||
                Often.of(*After->getParent()) <= Often.of(Block)))
    return After;
  return &*Block.getFirstInsertionPt();
}

void RegionBuilder::addStandIns(Value *V) {
  SmallVector<Use *> Exact;
  for (Use &U : V->uses())
    if (!isInternal(U))
      Exact.push_back(&U);
  SmallDenseMap<BasicBlock *, Instruction *> ByBlock;
  for (Use *U : Exact) {
    Instruction *Point = conversionPoint(V, pointOfUse(*U));
    Instruction *&StandIn = ByBlock[Point->getParent()];
    if (!StandIn) {
      StandIn = new BitCastInst(V, V->getType(), "", Point->getIterator());
      StandIn->setDebugLoc(pointOfUse(*U)->getDebugLoc());
      StandIns[V].push_back(StandIn);
    }
    U->set(StandIn);
  }
}

unsigned RegionBuilder::add(Node N) {
  G->Nodes.push_back(std::move(N));
  return G->Nodes.size() - 1;
}

unsigned RegionBuilder::sum(SmallVector<Term, 2> Terms, const Site &At) {
  for (Term &T : Terms)
    erase_if(T.Factors, [&](unsigned Factor) {
      std::optional<BigInt> Known = G->Nodes[Factor].constant();
      // Without a modulus to reduce them, repeated squares would grow for ever.
      if (!Known ||
          (!isa<Constant>(G->Modulus) && T.Coefficient.abs() > 1 &&
           T.Coefficient.bits() + Known->bits() > 2 * widthOf(G->Modulus)))
        return false;
      T.Coefficient = G->Ring.multiply(T.Coefficient, *Known);
      return true;
    });
  G->normalise(Terms);
  if (Terms.size() == 1 && Terms[0].Factors.size() == 1 &&
      Terms[0].Coefficient == 1)
    return Terms[0].Factors[0];
  Node N{Node::Sum, At};
  N.Terms = std::move(Terms);
  return add(std::move(N));
}

/// The number in \p Range that has the bits of \p V.
unsigned RegionBuilder::leaf(Value *V, const Interval &Range,
                             Instruction *User) {
  if (Range.isPoint() || isa<UndefValue>(V))
    return sum({{Range.Min}}, site(User));
  unsigned Entered = enter(V, Range, User);
  if (!Unbiased.contains({G, Entered})) {
    Node N = G->Nodes[Entered];
    Unbiased[{G, Entered}] = sum({{1, {Entered}}, {-N.Bias}}, N.At);
  }
  return Unbiased.at({G, Entered});
}

/// The same, with enough added that it is not negative.
unsigned RegionBuilder::enter(Value *V, const Interval &Range,
                              Instruction *User) {
  Site At = site(conversionPoint(V, User), User);
  BigInt Bias = std::max<BigInt>(-Range.Min, 0);
  auto [It, IsNew] = Leaves.try_emplace({G, V, At.Before->getParent(), Bias});
  if (!IsNew)
    return It->second;
  Node N{Node::Leaf, At, V, Bias, Range.Max + Bias};
  N.IsLeast = Bias.isZero() && R.modulusAbove(V) == G->Modulus;
  return It->second = add(std::move(N));
}

unsigned RegionBuilder::meaning(Use &U, Instruction *User) {
  if (isInternal(U))
    return NodeOf.at(U);
  if (G->Ring.IsBinary) {
    Interval Bits = R.unsignedOf(U);
    return leaf(U,
                Bits.isPoint() ? Bits : Interval::unsignedBits(Bits.Max.bits()),
                User);
  }
  if (stripExtensions(U) == G->Modulus && !R.of(U).Min.isNegative())
    return sum({}, site(User));
  return leaf(U, R.of(U), User);
}

/// The number in \p Window that has the bits of \p U.
unsigned RegionBuilder::reading(Use &U, const Interval &Window) {
  Instruction *User = pointOfUse(U);
  if (G->Ring.IsBinary)
    return meaning(U, User);
  Interval Range = R.of(U);
  unsigned Bits = widthOf(U);
  if (std::optional<BigInt> Offset = offsetBetween(Range, Window, Bits))
    return sum({{1, {meaning(U, User)}}, {*Offset}}, site(User));
  if (!G->kernelModulus() || !modulusOf(User) || !Window.Min.isZero() ||
      (Range.Max - Range.Min).bits() + 2 * NarrowBits > Bits)
    return leaf(U, Window, User);
  // A short difference that may wrap in a long type: the wrap adds 2^Bits.
  Value *Wraps = IRBuilder<>(User).CreateIsNeg(U);
  return sum({{1, {leaf(U, Range, User)}},
              {BigInt::powerOfTwo(Bits), {leaf(Wraps, {0, 1}, User)}}},
             site(User));
}

void RegionBuilder::addNode(Value *V) {
  if (const Channel *Via = Flow.behind(V)) {
    // The planner sizes a select by its inputs, so they come first.
    if (isa<SelectInst>(V))
      addInputs(*Via);
    Node N{Node::Join, site(pointAfter(V)), V};
    N.Via = Via;
    if (Via->Memory && V == Via->leader())
      for (unsigned Index : seq<unsigned>(Via->Memory->Initial.size())) {
        BigInt Bits = initialValue(*Via->Memory, Index);
        N.Initial.push_back(
            Bits > R.of(V).Max ? Bits - BigInt::powerOfTwo(widthOf(V)) : Bits);
      }
    NodeOf[V] = add(std::move(N));
    return;
  }
  auto *I = cast<Instruction>(V);
  const RingOp *Op = ringOp(I);
  if (Op && !Op->Bias.isZero() && !isInternal(I->getOperandUse(0))) {
    // Its own bound may rest on a comparison that no longer shows.
    Use &Integer = I->getOperandUse(0);
    NodeOf[V] = enter(Integer,
                      {-Op->Bias, R.within(Integer, windowOf(Integer)).Max}, I);
    return;
  }
  if (Op || modulusOf(I)) {
    SmallVector<Term, 2> Terms = {{1, {0}}, {Op ? Op->Bias : 0}};
    if (Op && Op->Is == RingOp::Sum)
      Terms = Op->Terms;
    for (Term &T : Terms) {
      for (unsigned &Factor : T.Factors)
        Factor = reading(I->getOperandUse(Factor),
                         windowOf(I->getOperandUse(Factor)));
      // Only the kernel of a reflected field comes here with an R.
      if (std::exchange(T.OverR, false))
        T.Coefficient = binary::reduce(T.Coefficient, Op->Modulus, Op->RBits);
    }
    unsigned Index = NodeOf[V] = sum(std::move(Terms), site(I));
    G->Nodes[Index].Reduced |= modulusOf(I) != nullptr;
    return;
  }

  Polynomial Definition = *R.definition(V, G->Ring.IsBinary);
  SmallVector<Term, 2> Terms{{Definition.Constant}};
  Use *Operand = I->op_begin();
  for (const Monomial &M : Definition.Monomials) {
    Term &T = Terms.emplace_back(Term{M.Coefficient});
    for (size_t Left = M.Factors.size(); Left; --Left) {
      while (isa<ConstantInt>(*Operand))
        ++Operand;
      T.Factors.push_back(meaning(*Operand++, I));
    }
  }
  NodeOf[V] = sum(std::move(Terms), site(I));
}

void RegionBuilder::addSinks(Value *V) {
  for (Instruction *StandIn : StandIns.lookup(V))
    G->Sinks.push_back(
        {NodeOf.at(V), site(StandIn), nullptr, nullptr, StandIn});
  const Channel *Into = Flow.behind(V);
  if (Into && V == Into->leader() && !isa<SelectInst>(V))
    addInputs(*Into);
}

void RegionBuilder::addInputs(const Channel &Into) {
  for (Use *Input : Into.Inputs) {
    unsigned From = reading(*Input, R.windowFor(*Input, Into.leader()));
    G->Sinks.push_back({From, site(pointOfUse(*Input)), Input, &Into});
  }
}

bool RegionBuilder::isMostlyInLanes() {
  double Balance = 0;
  for (const Node &N : G->Nodes)
    if (N.Is == Node::Sum && !N.constant()) {
      BasicBlock *Block = N.At.Before->getParent();
      const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(*Block->getParent());
      Balance += N.At.Frequency * N.Terms.size() *
                 (runsInLanes(Loops.getLoopFor(Block)) ? 1 : -1);
    }
  return Balance > 0;
}

std::vector<Region> RegionBuilder::run(Module &M, Neighbours GroupOf) {
  std::vector<Value *> Residues;
  for (Function &F : M)
    append_range(Residues, Found.residuesIn(F));
  partition(Residues, GroupOf);

  for (Value *V : Residues)
    addStandIns(V);
  for (Region &Each : Regions) {
    G = &Each;
    if (!isa<Constant>(G->Modulus))
      G->ModulusFrequency = Often.of(*pointAfter(G->Modulus)->getParent());
    for (Value *V : G->Replaces)
      addNode(V);
    for (Value *V : G->Replaces)
      addSinks(V);
    G->IsInLanes = G->Remainder &&
                   VectorUnit::of(*G->Remainder->getFunction()) &&
                   isMostlyInLanes();
  }
  return std::move(Regions);
}

std::vector<Region> findRegions(Module &M, ModuleAnalysisManager &AM,
                                const Reductions &Found, Neighbours GroupOf) {
  return RegionBuilder(M, AM, Found).run(M, GroupOf);
}

} // namespace modfold
