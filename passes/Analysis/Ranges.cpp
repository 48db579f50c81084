// The fixpoint. Intervals.cpp has the rule for each instruction.

#include "modfold/Analysis/Ranges.h"
#include "modfold/Analysis/Correction.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

/// A channel's range may grow this often before it jumps to a threshold, and
/// twice as often before it is given up.
static constexpr unsigned FreeChanges = 4;

Value *stripExtensions(Value *Divisor) { return without<ZExtInst>(Divisor); }

Ranges RangeAnalysis::run(Module &M, ModuleAnalysisManager &AM) {
  return {M, AM.getResult<ChannelAnalysis>(M), functionAnalyses(M, AM)};
}

Ranges::Ranges(Module &M, const Channels &Flow, FunctionAnalysisManager &FAM)
    : Flow(Flow), FAM(FAM) {
  collect(M);
  solve();
  // What nothing reaches is uninitialised, and masking can make that usable.
  for (Value *V : Values)
    if (Flow.behind(V) && !isReached(V) && !isa<SelectInst>(V))
      record(Flow.leader(V), Interval::unsignedBits(widthOf(V)), nullptr);
  solve();
}

/// A few rules look further than an instruction's operands, so sweeps decide
/// when to stop. Between them, only what has just changed is followed, which
/// keeps a long chain from costing a sweep for each link.
void Ranges::solve() {
  for (unsigned Before = ~0U; Before != Clock;) {
    Before = Clock;
    for (Value *V : Values) {
      Stale.erase(order(V));
      update(V);
    }
    for (unsigned Last = 0; !Stale.empty();) {
      auto Next = Stale.upper_bound(Last);
      Last = Stale.extract(Next == Stale.end() ? Stale.begin() : Next).value();
      update(Values[Last - 1]);
    }
  }
}

/// Whether \p I is an exclusive or with the result of a binary field in it.
static bool addsPolynomials(Instruction &I, unsigned Depth = 4) {
  return I.getOpcode() == Instruction::Xor && I.getType()->isIntegerTy() &&
         any_of(I.operands(), [&](Value *Part) {
           Part = without<ZExtInst, TruncInst>(Part);
           return ringOp(Part) ? ringOp(Part)->Method == Strategy::Carryless
                               : Depth && isa<Instruction>(Part) &&
                                     addsPolynomials(*cast<Instruction>(Part),
                                                     Depth - 1);
         });
}

void Ranges::collect(Module &M) {
  SmallVector<Value *> Work;
  auto Add = [&](Value *V) {
    if (isa<Instruction, Argument>(V) && V->getType()->isIntegerTy() &&
        widthOf(V) <= MaxWideBits && Facts.try_emplace(V).second)
      Work.push_back(V);
  };
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (isWide(without<TruncInst>(&I)) || ringOp(&I) || addsPolynomials(I) ||
          (isGuarded(I) && correctingCompare(&I)))
        Add(&I);
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (auto *I = dyn_cast<Instruction>(V))
      for_each(I->operands(), Add);
    if (const Channel *C = Flow.behind(V)) {
      Add(C->leader());
      if (V == C->leader())
        for (Use *Input : C->Inputs)
          Add(*Input);
    }
  }

  auto Append = [&](Value &V) {
    auto It = Facts.find(&V);
    if (It == Facts.end())
      return;
    Values.push_back(&V);
    It->second.Order = Values.size();
    if (auto *Phi = dyn_cast<PHINode>(&V))
      findAccumulator(*Phi);
    if (const RingOp *Op = ringOp(&V); Op && !Op->Planned) {
      Value *Modulus = ringModulus(cast<CallInst>(V));
      if (BigInt Bound = scalarsOf(Modulus).bound(); !Bound.isZero())
        Thresholds.push_back(Bound - 1);
      else
        RunTimeModuli.insert(stripExtensions(Modulus));
    }
    if (auto *I = dyn_cast<Instruction>(&V); I && I->isIntDivRem()) {
      std::optional<BigInt> Divisor = constantValue(I->getOperand(1));
      if (!Divisor)
        RunTimeModuli.insert(stripExtensions(I->getOperand(1)));
      if (Divisor && isWide(I))
        Thresholds.push_back(*Divisor - 1);
    }
  };
  for (Function &F : functionsOf(M)) {

    for_each(F.args(), Append);
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
      for_each(*Block, Append);
  }
  sort(Thresholds);
}

/// Splits \p V into \p Phi plus a step, narrowing \p Bits to the least width
/// in between.
static bool splitStep(Value *V, PHINode &Phi, Polynomial &Step, unsigned &Bits,
                      unsigned Depth = 6) {
  if (V == &Phi)
    return true;
  std::optional<WrappingPolynomial> P = wrappingPolynomial(V);
  if (!Depth || !P || P->SignExtended || !P->Sum.isLinear())
    return false;
  for (const Monomial &Path : P->Sum.Monomials) {
    if (Path.Coefficient != 1 ||
        !splitStep(Path.Factors[0], Phi, Step, Bits, Depth - 1))
      continue;
    Bits = std::min(Bits, P->Bits);
    Step.Constant += P->Sum.Constant;
    for (const Monomial &Other : P->Sum.Monomials)
      if (&Other != &Path)
        Step.Monomials.push_back(Other);
    return true;
  }
  return false;
}

void Ranges::findAccumulator(PHINode &Phi) {
  if (Phi.getNumIncomingValues() != 2)
    return;
  for (unsigned Back : {0, 1}) {
    Accumulator Sum{Phi.getIncomingValue(!Back), {}, 0, widthOf(&Phi)};
    if (!splitStep(Phi.getIncomingValue(Back), Phi, Sum.Step, Sum.Bits))
      continue;
    Function &F = *Phi.getFunction();
    const Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(Phi.getParent());
    if (!L || L->getHeader() != Phi.getParent() ||
        L->contains(Phi.getIncomingBlock(!Back)))
      continue;
    if (const auto *Trips =
            dyn_cast<SCEVConstant>(FAM.getResult<ScalarEvolutionAnalysis>(F)
                                       .getConstantMaxBackedgeTakenCount(L))) {
      Sum.Trips = BigInt::fromUnsigned(Trips->getAPInt());
      Accumulators.try_emplace(&Phi, std::move(Sum));
    }
  }
}

const Ranges::Fact *Ranges::factOf(const Value *V) const {
  auto It = Facts.find(V);
  if (It != Facts.end())
    return &It->second;
  const auto *Copy = dyn_cast<BitCastInst>(V);
  return Copy && Copy->getSrcTy() == Copy->getDestTy()
             ? factOf(Copy->getOperand(0))
             : nullptr;
}

Interval Ranges::of(const Value *V) const {
  if (std::optional<BigInt> Known = constantValue(V))
    return Interval::point(*Known);
  const Fact *Known = factOf(V);
  return Known && Known->Range ? *Known->Range
                               : Interval::unsignedBits(widthOf(V));
}

bool Ranges::isReached(const Value *V) const {
  return !factOf(V) || factOf(V)->Range;
}

Value *Ranges::modulusAbove(const Value *V) const {
  return factOf(V) ? factOf(V)->Modulus : nullptr;
}

bool Ranges::isLeastResidue(const Value *V, const Value *Modulus) const {
  BigInt Bound = scalarsOf(Modulus).bound();
  return Bound.isZero() ? modulusAbove(V) == Modulus
                        : Interval{0, Bound - 1}.contains(of(V));
}

unsigned Ranges::order(const Value *V) const {
  return factOf(V) ? factOf(V)->Order : 0;
}

bool Ranges::isFixedAlong(Value *M, const Channel &C) const {
  if (C.Memory ? !C.Memory->Local : !C.isRegister())
    return false;
  Function &F = *functionOf(C.leader());
  if (isa<Constant>(M) || functionOf(M) != &F)
    return false;
  const DominatorTree &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto IsReady = [&](Value *At) {
    return DT.dominates(M, cast<Instruction>(At));
  };
  if (!C.Memory)
    return IsReady(C.leader());
  // Memory outlasts an iteration and a longjmp, so the modulus must be computed
  // only once.
  auto *Definition = dyn_cast<Instruction>(M);
  return all_of(C.Outputs, IsReady) && all_of(C.Memory->Stores, IsReady) &&
         (!Definition ||
          (!callsSetjmp(F) &&
           !FAM.getResult<CycleAnalysis>(F).getCycle(Definition->getParent())));
}

void Ranges::record(Value *V, const Interval &Range, Value *Modulus) {
  assert(Range.Min <= Range.Max && "a range is never empty");
  Fact &F = Facts[V];
  if (F.Range == Range && F.Modulus == Modulus)
    return;
  F.Range = Range;
  F.Modulus = Modulus;
  F.ChangedAt = ++Clock;
  ++F.Changes;

  auto Revisit = [&](const Value *Next) {
    if (unsigned Order = order(Next))
      Stale.insert(Order);
  };
  for (const Use &U : V->uses()) {
    const Channel *Into = Flow.fedBy(U);
    Revisit(Into ? Into->leader() : U.getUser());
  }
  if (const Channel *C = Flow.behind(V); C && V == C->leader())
    for_each(drop_begin(C->Outputs), Revisit);
}

/// What the program assumes \p V to be below, as soon as it has it. Or null.
static Value *assumedBound(Value *V, FunctionAnalysisManager &FAM) {
  for (User *U : V->users()) {
    auto *Test = dyn_cast<ICmpInst>(U);
    if (!Test || Test->getPredicate() != ICmpInst::ICMP_ULT ||
        Test->getOperand(0) != V || !Test->hasOneUse() ||
        !isa<AssumeInst>(Test->user_back()))
      continue;
    Instruction *Start = pointAfter(V);
    auto &DT = FAM.getResult<DominatorTreeAnalysis>(*Test->getFunction());
    Value *Bound = stripExtensions(Test->getOperand(1));
    if (Start && DT.dominates(Bound, Start) &&
        isValidAssumeForContext(Test->user_back(), Start, &DT,
                                /*AllowEphemerals=*/true))
      return Bound;
  }
  return nullptr;
}

void Ranges::update(Value *V) {
  const Channel *C = Flow.behind(V);
  if (Value *Bound =
          !C && isa<LoadInst, Argument>(V) ? assumedBound(V, FAM) : nullptr) {
    BigInt Most = constantValue(Bound).value_or(BigInt::ones(widthOf(Bound)));
    return record(V, {0, std::max<BigInt>(Most - 1, 0)},
                  isa<Constant>(Bound) ? nullptr : Bound);
  }
  if (C && !isa<SelectInst>(V)) {
    // The leader may come later, which would cost a round for each load.
    if (V == C->leader() || !isReached(C->leader()) || !order(C->leader()))
      updateChannel(*C);
    const Fact &Leader = Facts[C->leader()];
    if (Leader.Range)
      record(V, *Leader.Range, Leader.Modulus);
    return;
  }
  auto *I = dyn_cast<Instruction>(V);
  if (!I || isa<PHINode>(I))
    return record(V, Interval::unsignedBits(widthOf(V)), nullptr);

  Fact &F = Facts[V];
  bool IsStale = !F.Range || correctingCompare(I) ||
                 (!RunTimeModuli.empty() && isa<BinaryOperator>(I));
  for (const Value *Operand : I->operands())
    if (auto It = Facts.find(Operand); It != Facts.end()) {
      // A select can start from one arm.
      if (!It->second.Range && (!C || Operand == I->getOperand(0)))
        return;
      IsStale |= It->second.ChangedAt > F.EvaluatedAt;
    }
  if (!IsStale)
    return;
  F.EvaluatedAt = Clock;

  if (!RunTimeModuli.empty())
    if (std::optional<RunTimeCorrection> Found =
            findRunTimeCorrection(*I, *this))
      return record(
          V, {0, std::max<BigInt>(unsignedOf(Found->Modulus).Max - 1, 0)},
          Found->Modulus);
  if (std::optional<Correction> Corrected = findCorrection(*I, *this))
    return record(V, Corrected->Range, nullptr);
  if (C)
    return updateChannel(*C);
  Value *Modulus = nullptr;
  if (I->getOpcode() == Instruction::URem && !isa<Constant>(I->getOperand(1)))
    Modulus = stripExtensions(I->getOperand(1));
  if (const RingOp *Op = ringOp(I);
      Op && Op->ModulusBits && Op->Is != RingOp::Enter && !Op->Result.Scale &&
      Op->least(Role::Open).contains(Op->Result) &&
      !isa<Constant>(ringModulus(*cast<CallInst>(I))))
    Modulus = stripExtensions(ringModulus(*cast<CallInst>(I)));
  Interval Range = transfer(*I);
  if (std::optional<WrappingPolynomial> P = wrappingPolynomial(I))
    if (Value *Source = P->Sum.copied(); Source && of(Source) == Range)
      Modulus = modulusAbove(Source);
  record(V, Range, Modulus);
}

/// The shortest range that holds both, modulo 2^Bits.
static Interval join(const Interval &A, const Interval &B, unsigned Bits) {
  Interval Best = Interval::unsignedBits(Bits);
  Interval Period = Interval::point(BigInt::powerOfTwo(Bits));
  // Prefer the unsigned reading: a residue near 2^Bits is not a small negative.
  if (!A.Min.isNegative() && !B.Min.isNegative() &&
      std::max(A.Max, B.Max) != Best.Max)
    return A.hull(B);
  for (const Interval &Hull :
       {A.hull(B), A.hull(B - Period), B.hull(A - Period)})
    if (!Hull.Max.isNegative() && Hull.Max - Hull.Min < Best.Max - Best.Min)
      Best = Hull;
  return Best;
}

std::optional<Interval> Ranges::accumulated(const Value *Phi) const {
  auto It = Accumulators.find(Phi);
  if (It == Accumulators.end() || !isReached(It->second.Start))
    return std::nullopt;
  const Accumulator &Sum = It->second;
  if (!all_of(Sum.Step.Monomials,
              [&](const Monomial &M) { return isReached(M.Factors[0]); }))
    return std::nullopt;
  Interval Range = of(Sum.Start) + evaluate(Sum.Step) * Interval{0, Sum.Trips};
  if (Interval::unsignedBits(Sum.Bits).contains(Range) ||
      (Sum.Bits == widthOf(Phi) &&
       Interval::signedBits(Sum.Bits).contains(Range) &&
       !Range.Max.isNegative()))
    return Range;
  return std::nullopt;
}

Interval Ranges::widen(const Interval &Range, unsigned Bits) const {
  auto Threshold = lower_bound(Thresholds, std::max(Range.Max, -Range.Min));
  if (Threshold != Thresholds.end()) {
    Interval Wider{Range.Min.isNegative() ? -*Threshold : 0, *Threshold};
    if ((Wider.Max - Wider.Min).bits() <= Bits)
      return Wider;
  }
  return Interval::unsignedBits(Bits);
}

void Ranges::updateChannel(const Channel &C) {
  Value *Leader = C.leader();
  unsigned Bits = widthOf(Leader);
  const Fact &Old = Facts[Leader];
  std::optional<Interval> Range = Old.Range;
  std::optional<Value *> Modulus;
  auto Add = [&](const Interval &Input, Value *Above) {
    Range = Range ? join(*Range, Input, Bits) : Input;
    if (Input != Interval::point(0))
      Modulus = Modulus.value_or(Above) == Above ? Above : nullptr;
  };

  if (Old.Range) {
    Add(*Old.Range, Old.Modulus);
  } else if (C.Memory) {
    if (C.Memory->Cleared)
      Add(Interval::point(0), nullptr);
    for (unsigned Index : seq<unsigned>(C.Memory->Initial.size()))
      Add(Interval::point(initialValue(*C.Memory, Index)), nullptr);
  }
  if (std::optional<Interval> Sum = accumulated(Leader))
    Add(*Sum, nullptr);
  else
    for (const Use *Input : C.Inputs)
      if (isReached(*Input) && !isa<PoisonValue>(*Input))
        Add(of(*Input), modulusAbove(*Input));
  if (!Range)
    return;

  if (Old.Changes >= FreeChanges && Range != Old.Range &&
      !isa<SelectInst>(Leader))
    Range = Old.Changes < 2 * FreeChanges ? widen(*Range, Bits)
                                          : Interval::unsignedBits(Bits);
  Value *Above = Modulus.value_or(nullptr);
  record(Leader, *Range, Above && isFixedAlong(Above, C) ? Above : nullptr);
}

} // namespace modfold
