#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

#define DEBUG_TYPE "reduction-analysis"

namespace modfold {

Value *modulusOf(const Value *V) {
  if (const RingOp *Op = ringOp(V)) {
    if (Op->Planned || Op->Is == RingOp::Enter)
      return nullptr;
    // A looped modulus may have turned out to be a short constant.
    Value *Modulus = ringModulus(*cast<CallInst>(V));
    return Op->LoopedBits && isa<Constant>(Modulus) &&
                   Op->LoopedBits <= MaxUnrolledBits
               ? nullptr
               : Modulus;
  }
  const auto *I = dyn_cast<BinaryOperator>(V);
  if (!I || !isWide(I) ||
      !is_contained({Instruction::URem, Instruction::SRem}, I->getOpcode()))
    return nullptr;
  bool Signed = I->getOpcode() == Instruction::SRem;
  Value *Divisor = I->getOperand(1);
  if (auto *Known = dyn_cast<ConstantInt>(Divisor)) {
    APInt M = Signed ? Known->getValue().abs() : Known->getValue();
    if (M.isZero() || M.isPowerOf2() || M.getActiveBits() > MaxOperandBits ||
        isQuickInLLVM(*I))
      return nullptr;
    return ConstantInt::get(I->getContext(), M.trunc(M.getActiveBits()));
  }
  Divisor = stripExtensions(Divisor);
  return Signed || isQuickInLLVM(*I) || isa<Constant>(Divisor) ||
                 widthOf(Divisor) > MaxOperandBits
             ? nullptr
             : Divisor;
}

bool isNonZeroAt(Value *Modulus, Instruction *At, const DominatorTree &DT) {
  return isa<Constant>(Modulus) || any_of(Modulus->users(), [&](User *Next) {
           return isa<ZExtInst>(Next)
                      ? isNonZeroAt(Next, At, DT)
                      : isa<BinaryOperator>(Next) && modulusOf(Next) &&
                            Next->getOperand(1) == Modulus &&
                            DT.dominates(Next, At);
         });
}

Interval windowOf(const Use &Operand) {
  return cast<Instruction>(Operand.getUser())->getOpcode() == Instruction::SRem
             ? Interval::signedBits(widthOf(Operand))
             : Interval::unsignedBits(widthOf(Operand));
}

Demand Demand::meet(const Demand &Other) const {
  if (Is == UNDEF || Other.Is == UNDEF)
    return Is == UNDEF ? Other : *this;
  return Modulus == Other.Modulus ? *this : exact();
}

std::string Demand::str() const {
  if (Is == REDUCED)
    return "REDUCED(" + describeModulus(Modulus) + ")";
  return Is == UNDEF ? "UNDEF" : "NOTREDUCED";
}

Reductions findReductions(Module &M, ModuleAnalysisManager &AM, Reach Limit) {
  return {M, AM.getResult<ChannelAnalysis>(M), AM.getResult<RangeAnalysis>(M),
          functionAnalyses(M, AM), Limit};
}

Reductions ReductionAnalysis::run(Module &M, ModuleAnalysisManager &AM) {
  return findReductions(M, AM,
                        options().AcrossPhis ? Reach::Module : Reach::Block);
}

static bool isRingOp(const Value *V, RingOp::Kind Kind) {
  const RingOp *Op = ringOp(V);
  return Op && Op->Is == Kind && !Op->Planned;
}

std::string describeModulus(const Value *Modulus) {
  if (std::optional<BigInt> Known = constantValue(Modulus))
    return readable(*Known);
  return Modulus->hasName() ? ("%" + Modulus->getName()).str()
                            : "a run-time modulus";
}

/// Whether new code can follow \p Modulus and rely on it staying as it is.
static bool isSteady(Value *Modulus) {
  return isa<Constant>(Modulus) || (pointAfter(Modulus) && !modulusOf(Modulus));
}

Reductions::Reductions(Module &M, const Channels &Flow, const Ranges &R,
                       FunctionAnalysisManager &FAM, Reach Limit)
    : Flow(Flow), R(R), FAM(FAM), Limit(Limit) {
  SmallVector<Value *> Remainders;
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (Value *Modulus = modulusOf(&I);
          Modulus && R.order(&I) && isSteady(Modulus) &&
          Limit != (ringOp(&I) ? Reach::Expression : Reach::Ring)) {
        Remainders.push_back(&I);
        Moduli.insert(Flow.leader(Modulus));
      }
  findOrigins(Remainders);
  spreadResidues(Remainders);
  spreadResidues(adoptRarelyRead());
  spreadExactness();

  for (const auto &[Leader, S] : States)
    if (S.Residue)
      for (Value *V : members(Leader))
        Residues[functionOf(V)].push_back(V);
  for (std::vector<Value *> &List : make_second_range(Residues))
    sort(List, [&](Value *A, Value *B) { return R.order(A) < R.order(B); });
}

SmallVector<Value *, 1> Reductions::members(Value *Leader) const {
  const Channel *C = Flow.behind(Leader);
  return C ? C->Outputs : SmallVector<Value *, 1>{Leader};
}

/// The uses through which \p Leader's meaning follows from another value's.
SmallVector<Use *, 2> Reductions::sources(Value *Leader) const {
  SmallVector<Use *, 2> Uses;
  auto AddIfWithin = [&](Use &U, const Interval &Window) {
    if (offsetBetween(R.of(U), Window, widthOf(U)))
      Uses.push_back(&U);
  };
  auto *I = dyn_cast<Instruction>(Leader);
  if (const Channel *C = Flow.behind(Leader))
    for (Use *Input : C->Inputs)
      AddIfWithin(*Input, R.of(Leader));
  else if (isRingOp(I, RingOp::Enter) && Limit == Reach::Ring)
    return {};
  else if (const RingOp *Op = ringOp(I); Op || modulusOf(I))
    for (Use &U : make_range(I->op_begin(),
                             I->op_begin() + (Op ? Op->Operands.size() : 1)))
      AddIfWithin(U, windowOf(U));
  else
    append_range(Uses, make_pointer_range(I->operands()));
  return Uses;
}

/// Whether \p V ends a region, whatever is asked of it.
bool Reductions::isComplete(Value *V) const {
  return Limit == Reach::Ring ? isRingOp(V, RingOp::Leave)
                              : Limit == Reach::Expression && modulusOf(V);
}

/// Whether the residue of \p Leader follows from those of its sources, and is
/// worth computing that way.
bool Reductions::canPass(Value *Leader, Value *Modulus) const {
  if (isRingOp(Leader, RingOp::Enter))
    return true;
  std::optional<BigInt> Constant = constantValue(Modulus);
  unsigned Bits = widthOf(Modulus);
  Interval Range = R.of(Leader);
  // Counters and other small numbers are cheaper as they are.
  if (std::max(Range.Max, -Range.Min).bits() < std::min(Bits, NarrowBits + 1) ||
      Moduli.contains(Leader))
    return false;

  const Channel *C = Flow.behind(Leader);
  if (!C) {
    std::optional<Polynomial> Sum = R.definition(Leader);
    if (!Sum || !(isWide(Leader) || Sum->copied() ||
                  (Constant && isWordArithmetic(*functionOf(Leader)) &&
                   Bits <= NarrowBits)))
      return false;
    auto *I = cast<Instruction>(Leader);
    auto *Defined = dyn_cast<Instruction>(Modulus);
    return !Defined || Defined->getParent() == I->getParent() ||
           FAM.getResult<DominatorTreeAnalysis>(*I->getFunction())
               .dominates(Defined, I);
  }

  if (Limit < (isa<SelectInst>(Leader) ? Reach::Block : Reach::Module) ||
      (!C->isRegister() && widthOf(Leader) < Bits) ||
      (C->Memory && C->Memory->Exposed))
    return false;
  if (C->Inputs.empty() && (!C->Memory || C->Memory->Initial.empty()))
    return false;
  // Without optimisation, variables stay readable in a debugger.
  if (any_of(C->Outputs, [](Value *V) {
        return functionOf(V)->hasOptNone() || !pointAfter(V);
      }))
    return false;
  if (!Constant)
    return R.isFixedAlong(Modulus, *C);
  if (Bits <= MaxUnrolledBits)
    return true;
  // Each function picks the form of a looped residue, R included, for its own
  // processor.
  SmallVector<bool> InLanes;
  for (Value *Output : C->Outputs)
    InLanes.push_back(mayUseIFMA(*functionOf(Output)));
  for (Use *Input : C->Inputs)
    InLanes.push_back(mayUseIFMA(*functionOf(Input->getUser())));
  return all_equal(InLanes) && (!C->Memory || C->Memory->Initial.empty());
}

void Reductions::findOrigins(ArrayRef<Value *> Remainders) {
  SmallVector<Value *> Work(Remainders);
  for (Value *Remainder : Remainders)
    States[Remainder].Origin = States[Remainder].Residue = modulusOf(Remainder);
  erase_if(Work, [&](Value *V) { return isComplete(V); });
  while (!Work.empty()) {
    Value *Leader = Work.pop_back_val(), *Origin = States[Leader].Origin;
    for (Value *V : members(Leader))
      for (Use &U : V->uses()) {
        Value *Next = U.getUser();
        if (const Channel *C = Flow.fedBy(U))
          Next = C->leader();
        else if (auto Sum = R.definition(Next); !Sum || !Sum->copied())
          continue;
        if (Value *&Known = States[Next].Origin; !Known) {
          Known = Origin;
          Work.push_back(Next);
        }
      }
  }
}

/// Memory that is written far more often than it is read is better made
/// canonical when it is read, even if no reader wants a residue.
SmallVector<Value *> Reductions::adoptRarelyRead() {
  Frequencies Often(FAM);
  SmallVector<Value *> Adopted;
  for (auto &[Leader, S] : States) {
    const Channel *C = Flow.behind(Leader);
    if (!C || !C->Memory || !S.Origin || S.Asked.Is != Demand::UNDEF ||
        !canPass(Leader, S.Origin))
      continue;
    double Balance = 0;
    for (StoreInst *Store : C->Memory->Stores)
      Balance += Often.of(*Store->getParent());
    for (LoadInst *Load : C->Memory->Loads)
      Balance -= 2 * Often.of(*Load->getParent());
    if (Balance > 0) {
      S.Residue = S.Origin;
      S.Asked = Demand::reduced(S.Origin);
      Adopted.push_back(Leader);
    }
  }
  return Adopted;
}

void Reductions::spreadResidues(SmallVector<Value *> Work) {
  auto Ask = [&](Value *Leader, Value *Modulus) {
    State &S = States[Leader];
    // A second modulus is left for spreadExactness to find.
    if (S.Asked.Is != Demand::UNDEF)
      return;
    S.Asked = Demand::reduced(Modulus);
    if (!modulusOf(Leader) && canPass(Leader, Modulus)) {
      S.Residue = Modulus;
      Work.push_back(Leader);
    }
  };
  // The modulus that a value comes from has the first claim on it.
  SmallVector<std::pair<Value *, Value *>> Later;
  while (!Work.empty() || !Later.empty()) {
    if (Work.empty()) {
      std::apply(Ask, Later.pop_back_val());
      continue;
    }
    Value *User = Work.pop_back_val(), *Modulus = States[User].Residue;
    for (Use *Source : sources(User)) {
      if (isa<Constant>(*Source) || stripExtensions(*Source) == Modulus)
        continue;
      Value *Leader = Flow.leader(*Source);
      if (Value *Origin = States[Leader].Origin; Origin && Origin != Modulus)
        Later.emplace_back(Leader, Modulus);
      else
        Ask(Leader, Modulus);
    }
  }
}

bool Reductions::isCanonical(Value *V) const {
  assert(residueOf(V) && "only a residue can be canonical");
  const State &S = States.find(Flow.leader(V))->second;
  if (S.Origin != S.Residue)
    return false;
  std::optional<BigInt> Constant = constantValue(S.Residue);
  return Constant ? Interval{0, *Constant - 1}.contains(R.of(V))
                  : R.modulusAbove(V) == S.Residue;
}

void Reductions::spreadExactness() {
  SmallVector<Value *> Work;
  auto MakeExact = [&](Value *Leader) {
    auto *It = States.find(Leader);
    if (It == States.end() ||
        std::exchange(It->second.Asked, Demand::exact()).Is ==
            Demand::NOTREDUCED)
      return;
    if (It->second.Residue && !isCanonical(Leader)) {
      LLVM_DEBUG(dbgs() << "Needed exactly:" << *Leader << "\n");
      It->second.Residue = nullptr;
      Work.push_back(Leader);
    }
  };

  DenseMap<const Use *, Value *> Demands;
  for (const auto &[Leader, S] : States)
    if (S.Residue)
      for (Use *Source : sources(Leader))
        Demands[Source] = S.Residue;
  for (const auto &[Leader, S] : States) {
    if (!S.Residue)
      continue;
    bool IsComplete = isComplete(Leader);
    for (Value *V : members(Leader))
      for (const Use &U : V->uses())
        if (Demands.lookup(&U) != S.Residue || IsComplete)
          MakeExact(Leader);
  }
  while (!Work.empty())
    for (Use *Source : sources(Work.pop_back_val()))
      MakeExact(Flow.leader(*Source));

  for (const auto &[Leader, S] : States)
    if (S.Residue)
      for (Use *Source : sources(Leader))
        if (!isComplete(*Source))
          Reduced[Source] = S.Residue;
}

Value *Reductions::residueOf(Value *V) const {
  const auto *It = States.find(Flow.leader(V));
  return It == States.end() ? nullptr : It->second.Residue;
}

ArrayRef<Value *> Reductions::residuesIn(const Function &F) const {
  auto It = Residues.find(&F);
  return It == Residues.end() ? ArrayRef<Value *>() : ArrayRef(It->second);
}

Demand Reductions::demandOf(const Use &U) const {
  Value *Modulus = Reduced.lookup(&U);
  return Modulus ? Demand::reduced(Modulus) : Demand::exact();
}

Demand Reductions::demandOn(const Value &V) const {
  Demand Total;
  for (const Use &U : V.uses())
    Total = Total.meet(demandOf(U));
  return Total;
}

} // namespace modfold
