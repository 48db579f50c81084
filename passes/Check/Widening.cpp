// Runs both versions of a loop on symbols. Addresses advance by equal steps, so
// if the first two turns agree then all do.

#include "modfold/Check/Widening.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include <map>
#include <set>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold::check {
namespace {

/// Equal numbers stand for equal values.
using Id = unsigned;

/// A formula and zero, or a loop and k, for its iterations so far choose k.
using Factor = std::pair<const void *, unsigned>;
/// The multiple of each product in an address.
using Terms = std::map<std::multiset<Factor>, uint64_t>;

Terms operator+(Terms Sum, const Terms &More) {
  for (const auto &[Factors, Times] : More) {
    Sum[Factors] += Times;
    if (!Sum[Factors])
      Sum.erase(Factors);
  }
  return Sum;
}

Terms operator*(const Terms &X, const Terms &Y) {
  Terms Product;
  for (const auto &[Left, Times] : X)
    for (const auto &[Right, More] : Y) {
      std::multiset<Factor> Both = Left;
      Both.insert(Right.begin(), Right.end());
      Product = std::move(Product) + Terms{{Both, Times * More}};
    }
  return Product;
}

Terms multiplyOut(const SCEV *X) {
  auto Lone = [](Factor Own) { return Terms{{std::multiset{Own}, 1}}; };
  if (const auto *Known = dyn_cast<SCEVConstant>(X))
    return Terms() + Terms{{{}, Known->getAPInt().getZExtValue()}};
  if (!isa<SCEVAddExpr, SCEVMulExpr, SCEVAddRecExpr>(X))
    return Lone({X, 0});
  Terms All = multiplyOut(X->operands().front());
  for (auto [Place, Part] : drop_begin(enumerate(X->operands())))
    if (const auto *Walk = dyn_cast<SCEVAddRecExpr>(X))
      All = All + multiplyOut(Part) * Lone({Walk->getLoop(), Place});
    else
      All = isa<SCEVAddExpr>(X) ? All + multiplyOut(Part)
                                : All * multiplyOut(Part);
  return All;
}

class Symbols {
public:
  /// One formula for all that are equal, however LLVM has grouped their terms.
  const SCEV *address(const SCEV *Formula) {
    return Formula ? Addresses.try_emplace(multiplyOut(Formula), Formula)
                         .first->second
                   : nullptr;
  }
  /// \p Name is a value from outside the loops, or a formula.
  Id leaf(const void *Name, Id Part = 0) { return get({Name, "", {Part}}); }
  Id initial(const SCEV *Address, Type *Ty) {
    return get({Address, "load", {Ty->getScalarSizeInBits()}});
  }
  Id choose(Id Condition, Id IfTrue, Id IfFalse) {
    return get({nullptr, "choose", {Condition, IfTrue, IfFalse}});
  }
  Id equals(Id X, Id Y) { return get({nullptr, "equals", {X, Y}}); }
  /// What one lane of \p I makes of \p Operands.
  Id apply(const Instruction &I, std::vector<Id> Operands) {
    if (isa<SelectInst>(I))
      return choose(Operands[0], Operands[1], Operands[2]);
    if (isa<ICmpInst>(I) &&
        cast<ICmpInst>(I).getPredicate() == CmpInst::ICMP_EQ)
      return equals(Operands[0], Operands[1]);
    const auto *Call = dyn_cast<CallInst>(&I);
    Operands.push_back(Call ? Call->getIntrinsicID() : I.getOpcode());
    Operands.push_back(isa<CmpInst>(I) ? cast<CmpInst>(I).getPredicate() : 0);
    Operands.push_back(I.getType()->getScalarSizeInBits());
    const void *Sum = isKernel(&I) ? kernelSpec(&I) : kernelInEachLane(&I);
    return get({Sum    ? Sum
                : Call ? this
                       : nullptr,
                "apply", std::move(Operands)});
  }

private:
  using Key = std::tuple<const void *, StringRef, std::vector<Id>>;
  Id get(Key K) {
    return Known.try_emplace(std::move(K), Known.size() + 1).first->second;
  }
  std::map<Key, Id> Known;
  std::map<Terms, const SCEV *> Addresses;
};

/// What one version has done so far.
struct Machine {
  Symbols &Names;
  std::map<const SCEV *, Id> Memory;
  /// By accumulator and iteration.
  std::map<std::pair<PHINode *, unsigned>, Id> Sums;
  std::map<Value *, Id> Lasts;
  /// What each delay holds for the next iteration.
  std::map<PHINode *, Id> Delayed;

  Id load(const SCEV *Address, Type *Ty) {
    Address = Names.address(Address);
    auto Stored = Memory.find(Address);
    return Stored == Memory.end() ? Names.initial(Address, Ty) : Stored->second;
  }
  void store(const SCEV *Address, Id Value) {
    Memory[Names.address(Address)] = Value;
  }
  void storeIf(Id Mask, const SCEV *Address, Id Value, Type *Ty) {
    store(Address, Names.choose(Mask, Value, load(Address, Ty)));
  }
};

class SourceRun {
public:
  SourceRun(const LoopTrace &Old, const WidenedLoop &New, ScalarEvolution &SE,
            Machine &State)
      : Old(Old), New(New), SE(SE), State(State) {}

  void iterate(unsigned Iteration) {
    Values.clear();
    for (const auto &[Phi, Vector, Scaled] : New.Phis)
      Values[Phi] = Scaled ? valueOf(Constant::getNullValue(Phi->getType()))
                           : State.Names.leaf(Phi, Iteration + 1);
    for (const RunningProduct &Each : make_first_range(New.Products))
      Values[Each.Phi] = State.Names.leaf(Each.Phi, Iteration + 1);
    Values.insert(State.Delayed.begin(), State.Delayed.end());
    for (unsigned Trip : seq(Old.InnerTrips)) {
      if (Old.Inner)
        enterInnerLoop(Trip ? Old.Inner->getLoopLatch()
                            : Old.Inner->getLoopPreheader());
      for (Instruction *I : Old.Body)
        // What follows the inner loop ends with the values of its last trip.
        if (!Trip || Old.Inner->contains(I) || !I->mayReadOrWriteMemory())
          step(*I, Iteration, Trip);
    }
    for (const auto &[Phi, Vector, Scaled] : New.Phis)
      State.Sums[{Phi, Iteration}] =
          valueOf(Phi->getIncomingValueForBlock(Old.Outer->getLoopLatch()));
    for (Value *Last : make_first_range(New.Lasts))
      State.Lasts[Last] = valueOf(Last);
    for (auto &[Phi, Held] : State.Delayed)
      Held = valueOf(Phi->getIncomingValueForBlock(Old.Outer->getLoopLatch()));
  }

private:
  /// Zero, which equals no symbol, if the value is not known.
  Id valueOf(Value *V) {
    return Old.Outer->isLoopInvariant(V) ? State.Names.leaf(V)
                                         : Values.lookup(V);
  }

  void enterInnerLoop(BasicBlock *From) {
    SmallVector<Id> Inputs;
    for (PHINode &Phi : Old.Inner->getHeader()->phis())
      Inputs.push_back(valueOf(Phi.getIncomingValueForBlock(From)));
    for (auto [Phi, Input] : zip_equal(Old.Inner->getHeader()->phis(), Inputs))
      Values[&Phi] = Input;
  }

  Id truth(bool Holds) {
    return valueOf(ConstantInt::getBool(SE.getContext(), Holds));
  }

  /// Whether the iteration passes along that edge.
  Id passes(BasicBlock *From, BasicBlock *To) {
    Symbols &Names = State.Names;
    Instruction *End = From->getTerminator();
    auto *Switch = dyn_cast<SwitchInst>(End);
    Id Goes = truth(
        End->getSuccessor(Switch ? 0 : End->getNumSuccessors() - 1) == To);
    if (Switch)
      for (auto Case : Switch->cases())
        Goes = Names.choose(Names.equals(valueOf(Switch->getCondition()),
                                         valueOf(Case.getCaseValue())),
                            truth(Case.getCaseSuccessor() == To), Goes);
    else if (End->getNumSuccessors() == 2)
      Goes = Names.choose(valueOf(End->getOperand(0)),
                          truth(End->getSuccessor(0) == To), Goes);
    return Old.Arms.contains(From)
               ? Names.choose(Runs.at(From), Goes, truth(false))
               : Goes;
  }

  void enterArm(BasicBlock *Arm) {
    Id Any = truth(false);
    for (BasicBlock *From : predecessors(Arm))
      Any = State.Names.choose(passes(From, Arm), truth(true), Any);
    Runs[Arm] = Any;
  }

  Id join(PHINode &Phi) {
    Id Chosen = valueOf(Phi.getIncomingValue(0));
    for (Use &Input : drop_begin(Phi.incoming_values()))
      Chosen = State.Names.choose(
          passes(Phi.getIncomingBlock(Input), Phi.getParent()), valueOf(Input),
          Chosen);
    return Chosen;
  }

  /// Zero stands for \p X in an iteration that does not run \p I.
  Id masked(Instruction &I, Id X, Type *Ty) {
    return Old.isInArm(I)
               ? State.Names.choose(Runs.at(I.getParent()), X,
                                    valueOf(Constant::getNullValue(Ty)))
               : X;
  }

  void step(Instruction &I, unsigned Iteration, unsigned Trip) {
    if (Old.isInArm(I) && !I.getPrevNode())
      enterArm(I.getParent());
    const SCEV *Now = Old.Evolutions.lookup(&I);
    for (auto [L, Count] : {std::pair(Old.Inner, Trip), {Old.Outer, Iteration}})
      if (const auto *Walk = dyn_cast_or_null<SCEVAddRecExpr>(Now);
          Walk && Walk->getLoop() == L)
        Now = Walk->evaluateAtIteration(
            SE.getConstant(SE.getEffectiveSCEVType(Walk->getType()), Count),
            SE);
    if (isa<StoreInst>(I) && Old.isInArm(I))
      State.storeIf(Runs.at(I.getParent()), Now, valueOf(I.getOperand(0)),
                    I.getAccessType());
    else if (isa<StoreInst>(I))
      State.store(Now, valueOf(I.getOperand(0)));
    else if (Now)
      Values[&I] = isa<LoadInst>(I)
                       ? masked(I, State.load(Now, I.getType()), I.getType())
                       : State.Names.leaf(Now);
    else if (Value *Input = Old.Merged.lookup(&I))
      Values[&I] = valueOf(Input);
    else if (Old.Joins.contains(&I))
      Values[&I] = join(cast<PHINode>(I));
    else if (!isa<PHINode, LoadInst>(I) && !I.isTerminator()) {
      std::vector<Id> Operands;
      for (Use &U : isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands())
        Operands.push_back(Old.isCleared(U)
                               ? masked(I, valueOf(U), U->getType())
                               : valueOf(U));
      Values[&I] = State.Names.apply(I, std::move(Operands));
    }
  }

  const LoopTrace &Old;
  const WidenedLoop &New;
  ScalarEvolution &SE;
  Machine &State;
  DenseMap<Value *, Id> Values;
  DenseMap<BasicBlock *, Id> Runs;
};

class VectorRun {
public:
  VectorRun(const WidenedLoop &New, unsigned Turn, ScalarEvolution &SE,
            Machine &State)
      : New(New), Block(*New.Turn->getParent()), Turn(Turn), SE(SE),
        State(State) {}

  void run() {
    auto Iteration = [&](unsigned Lane) { return Turn * New.Together + Lane; };
    for (const auto &[Phi, Vector, Scaled] : New.Phis)
      for (unsigned Lane : seq(New.Together))
        Values[{Vector, Lane}] = State.Names.leaf(Phi, Iteration(Lane) + 1);
    for (auto [Each, Vector] : New.Products)
      for (unsigned Lane : seq(New.Together))
        Values[{Vector, Lane}] =
            State.Names.leaf(Each.Phi, Iteration(Lane) + 1);
    for (auto [Phi, Vector] : New.Delays)
      Values[{Vector, New.Together - 1}] = State.Delayed.at(Phi);
    for (Instruction &I : Block)
      if (!isa<PHINode>(I) && !I.isTerminator())
        step(I);
    for (const auto &[Phi, Vector, Scaled] : New.Phis)
      for (unsigned Lane : seq(New.Together))
        State.Sums[{Phi, Iteration(Lane)}] =
            valueOf(Scaled ? cast<User>(nextOf(*Vector))->getOperand(2)
                           : Vector->getIncomingValueForBlock(&Block),
                    Lane);
    for (auto [Last, Twin] : New.Lasts)
      State.Lasts[Last] = valueOf(Twin, 0);
    for (auto [Phi, Vector] : New.Delays)
      State.Delayed[Phi] =
          valueOf(Vector->getIncomingValueForBlock(&Block), New.Together - 1);
  }

private:
  /// The masked accesses end alike in all versions of LLVM.
  static Value *fromEnd(Instruction &Call, unsigned Place) {
    return *std::prev(cast<CallInst>(Call).arg_end(), Place + 1);
  }

  /// Null unless \p V is made of formulas, constants and the turn.
  const SCEV *formulaOf(Value *V, unsigned Lane) {
    if (isa<Constant>(V) && V->getType()->isVectorTy())
      V = cast<Constant>(V)->getAggregateElement(Lane);
    if (Value *Same = isa<ShuffleVectorInst>(V) ? getSplatValue(V) : nullptr)
      V = Same;
    if (const SCEV *Known = New.Formulas.lookup(V))
      return Known;
    if (V == New.Turn || isa<ConstantInt>(V))
      return V == New.Turn ? SE.getConstant(V->getType(), Turn) : SE.getSCEV(V);
    auto *I = dyn_cast<Instruction>(V);
    if (!I || I->getParent() != &Block || isa<PHINode>(I))
      return nullptr;
    auto *Offset = dyn_cast<GetElementPtrInst>(I);
    bool Adds = I->getOpcode() == Instruction::Add ||
                (Offset && Offset->getSourceElementType()->isIntegerTy(8));
    if (!Adds && I->getOpcode() != Instruction::Mul && !isa<TruncInst>(I))
      return nullptr;
    const SCEV *X = formulaOf(I->getOperand(0), Lane);
    if (!X || isa<TruncInst>(I))
      return X ? SE.getTruncateExpr(X, I->getType()->getScalarType()) : nullptr;
    const SCEV *Y = formulaOf(I->getOperand(1), Lane);
    return !Y ? nullptr : Adds ? SE.getAddExpr(X, Y) : SE.getMulExpr(X, Y);
  }

  Id valueOf(Value *V, unsigned Lane) {
    if (!V->getType()->isVectorTy())
      Lane = 0;
    else if (auto *Known = dyn_cast<Constant>(V))
      V = Known->getAggregateElement(Lane);
    auto *I = dyn_cast<Instruction>(V);
    if (New.Unrolled.contains(V))
      return compute(*I, Lane);
    return I && I->getParent() == &Block ? Values.lookup({V, Lane})
                                         : State.Names.leaf(V);
  }

  const SCEV *addressOf(Value *Pointer, Type *Ty, unsigned Lane) {
    const SCEV *Start = formulaOf(Pointer, 0);
    unsigned Size = Ty->getScalarSizeInBits() / 8;
    return Start ? SE.getAddExpr(Start, SE.getConstant(SE.getEffectiveSCEVType(
                                                           Start->getType()),
                                                       uint64_t(Lane) * Size))
                 : nullptr;
  }

  Id compute(Instruction &I, unsigned Lane) {
    auto Load = [&] {
      return State.load(addressOf(I.getOperand(0), I.getType(), Lane),
                        I.getType());
    };
    if (isa<LoadInst>(I))
      return Load();
    if (match(&I, m_Intrinsic<Intrinsic::masked_load>()))
      return State.Names.choose(valueOf(fromEnd(I, 1), Lane), Load(),
                                valueOf(fromEnd(I, 0), Lane));
    if (match(&I, m_Freeze(m_Intrinsic<Intrinsic::masked_load>())))
      return valueOf(I.getOperand(0), Lane);
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
      int Pick = Shuffle->getMaskValue(Lane);
      int Count = lanesIn(I.getOperand(0));
      return Pick < 0 ? 0 : valueOf(I.getOperand(Pick / Count), Pick % Count);
    }
    auto Index = [&] {
      return cast<ConstantInt>(I.getOperand(I.getNumOperands() - 1))
          ->getZExtValue();
    };
    if (isa<InsertElementInst>(I))
      return valueOf(I.getOperand(Index() == Lane), Lane);
    if (isa<ExtractElementInst>(I))
      return valueOf(I.getOperand(0), Index());
    if (New.Counters.contains(&I))
      return State.Names.leaf(formulaOf(&I, Lane));
    std::vector<Id> Operands;
    for (Value *V : isa<CallInst>(I) ? cast<CallInst>(I).args() : I.operands())
      Operands.push_back(valueOf(V, Lane));
    return State.Names.apply(I, std::move(Operands));
  }

  void step(Instruction &I) {
    bool IsMasked = match(&I, m_Intrinsic<Intrinsic::masked_store>());
    if (!IsMasked && !isa<StoreInst>(I)) {
      for (unsigned Lane : seq(lanesIn(&I)))
        Values[{&I, Lane}] = compute(I, Lane);
      return;
    }
    Value *Stored = I.getOperand(0);
    for (unsigned Lane : seq(lanesIn(Stored))) {
      const SCEV *At = addressOf(I.getOperand(1), Stored->getType(), Lane);
      if (IsMasked)
        State.storeIf(valueOf(fromEnd(I, 0), Lane), At, valueOf(Stored, Lane),
                      Stored->getType());
      else
        State.store(At, valueOf(Stored, Lane));
    }
  }

  const WidenedLoop &New;
  BasicBlock &Block;
  unsigned Turn;
  ScalarEvolution &SE;
  Machine &State;
  DenseMap<std::pair<Value *, unsigned>, Id> Values;
};

} // namespace

bool LoopTrace::isCleared(const Use &Operand) const {
  auto &User = *cast<Instruction>(Operand.getUser());
  return isInArm(User) && isKernel(&User) && !Outer->isLoopInvariant(Operand);
}

SmallVector<Value *, 2> LoopTrace::alternativesOf(Instruction &I) const {
  if (Value *Input = Merged.lookup(&I))
    return {Input};
  if (Joins.contains(&I) || isa<SelectInst>(I))
    return to_vector<2>(drop_begin(I.operand_values(), isa<SelectInst>(I)));
  return {};
}

Flaw validateWidening(const LoopTrace &Old, const WidenedLoop &New,
                      ScalarEvolution &SE) {
  if (Flaw Found = validateRecurrences(Old, New))
    return Found;
  Symbols Names;
  Machine Source{Names}, Vector{Names};
  for (auto [Phi, All] : New.Delays) {
    Source.Delayed[Phi] = Names.leaf(
        Phi->getIncomingValue(Old.Outer->contains(Phi->getIncomingBlock(0))));
    Vector.Delayed[Phi] = Names.leaf(findScalarElement(
        All->getIncomingValue(All->getIncomingBlock(0) == All->getParent()),
        New.Together - 1));
  }
  for (unsigned Turn : {0, 1}) {
    for (unsigned Index : seq(New.Together))
      SourceRun(Old, New, SE, Source).iterate(Turn * New.Together + Index);
    VectorRun(New, Turn, SE, Vector).run();
    if (Source.Memory.count(nullptr) || Source.Memory != Vector.Memory)
      return "it stores other values";
    if (Source.Sums != Vector.Sums)
      return "it adds other values";
    if (Source.Lasts != Vector.Lasts || Source.Delayed != Vector.Delayed)
      return "it ends with other values";
  }
  return std::nullopt;
}

} // namespace modfold::check
