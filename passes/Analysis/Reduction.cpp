#include "modfold/Analysis/Reduction.h"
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

Reach fullReach() {
  return options().AcrossPhis ? Reach::Module : Reach::Block;
}

static bool isRingOp(const Value *V, RingOp::Kind Kind) {
  const RingOp *Op = ringOp(V);
  return Op && Op->Is == Kind && !Op->Planned;
}

/// Whether new code can follow \p Modulus and rely on it staying as it is.
static bool isSteady(Value *Modulus) {
  return isa<Constant>(Modulus) || (pointAfter(Modulus) && !modulusOf(Modulus));
}

Reductions::Reductions(Module &M, ModuleAnalysisManager &AM, Reach Limit,
                       Preferences &&Pass)
    : Flow(AM.getResult<ChannelAnalysis>(M)), R(AM.getResult<RangeAnalysis>(M)),
      FAM(functionAnalyses(M, AM)), Limit(Limit) {
  for (Function &F : functionsOf(M))
    for (Instruction &I : instructions(F))
      if (Value *Modulus = modulusOf(&I);
          Modulus && R.order(&I) && isSteady(Modulus) &&
          Limit != (ringOp(&I) && !ringOp(&I)->Planned ? Reach::Expression
                                                       : Reach::Ring)) {
        States[&I] = {{}, /*IsWanted=*/true, Modulus};
        Work.push_back(&I);
        Moduli.insert(Flow.leader(Modulus));
      }
  findOrigins(Work);
  solve(Pass);
  for (size_t Index = 0, End = States.size(); Index < End; ++Index)
    if (auto [Leader, S] = States.begin()[Index];
        !S.IsWanted && S.Origin && Pass.wants(Leader, S.Origin))
      ask(Leader, Demand::reduced(S.Origin));
  solve(Pass);
  // Each use that has asked for nothing yet needs the exact value.
  for (size_t Index = 0; Index < States.size(); ++Index) {
    Value *Leader = States.begin()[Index].first;
    for (Value *V : members(Leader))
      ask(Leader,
          demandOn(*V).Is == Demand::NOTREDUCED ? Demand::exact() : Demand());
    solve(Pass);
  }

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

/// Whether the residue of \p Leader follows from those of its sources.
bool Reductions::canPass(Value *Leader, Value *Modulus) const {
  if (isRingOp(Leader, RingOp::Enter))
    return ringOp(Leader)->Bias.isZero() || !scalarsOf(Modulus).IsBinary;
  if (Moduli.contains(Leader))
    return false;
  unsigned Bits = residueBits(Modulus);
  const Channel *C = Flow.behind(Leader);
  if (!C) {
    bool IsBinary = scalarsOf(Modulus).IsBinary;
    if (!R.definition(Leader, IsBinary) &&
        !(IsBinary && isBinaryKernel(Leader) &&
          kernelSpec(Leader)->isExactProduct()))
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
  if (scalarsOf(Modulus).Modulus.isZero())
    return R.isFixedAlong(Modulus, *C);
  // A modulus that is left for run time cannot convert a table.
  return Bits <= MaxUnrolledBits || !C->Memory || C->Memory->Initial.empty();
}

void Reductions::findOrigins(SmallVector<Value *> Reached) {
  erase_if(Reached, [&](Value *V) { return isComplete(V); });
  while (!Reached.empty()) {
    Value *Leader = Reached.pop_back_val(), *Origin = States[Leader].Origin;
    // Over GF(2), a sum of least residues is one too.
    bool IsBinary = scalarsOf(Origin).IsBinary;
    for (Value *V : members(Leader))
      for (Use &U : V->uses()) {
        Value *Next = U.getUser();
        if (const Channel *C = Flow.fedBy(U))
          Next = C->leader();
        else if (auto Sum = R.definition(Next, IsBinary);
                 !Sum || !(IsBinary || Sum->copied()))
          continue;
        if (Value *&Known = States[Next].Origin; !Known) {
          Known = Origin;
          Reached.push_back(Next);
        }
      }
  }
}

/// M if \p Leader can ask REDUCED(M) of its sources, given what is asked of it.
Value *Reductions::transfer(Value *Leader, Preferences &Pass) const {
  const State &S = States.find(Leader)->second;
  Value *Own = modulusOf(Leader);
  Value *Modulus =
      S.Asked.Is == Demand::REDUCED && !Own ? S.Asked.Modulus : S.Origin;
  if (!S.IsWanted || !Modulus)
    return nullptr;
  bool IsExact =
      S.Asked.meet(Demand::reduced(Modulus)).Is == Demand::NOTREDUCED;
  if (IsExact && !R.isLeastResidue(Leader, Modulus))
    return nullptr;
  return Own || Modulus == S.Residue ||
                 (canPass(Leader, Modulus) && Pass.allows(Leader, Modulus))
             ? Modulus
             : nullptr;
}

void Reductions::ask(Value *Leader, const Demand &Asked) {
  State &S = States[Leader];
  Demand Both = S.Asked.meet(Asked);
  bool IsWanted = S.IsWanted || Asked.Is == Demand::REDUCED;
  if (Both.Is != S.Asked.Is || IsWanted != S.IsWanted)
    Work.push_back(Leader);
  S.Asked = Both;
  S.IsWanted = IsWanted;
}

void Reductions::solve(Preferences &Pass) {
  while (!Work.empty()) {
    Value *Leader = Work.pop_back_val(), *Modulus = transfer(Leader, Pass);
    if (std::exchange(States[Leader].Residue, Modulus) == Modulus)
      continue;
    LLVM_DEBUG(dbgs() << (Modulus ? "A residue:" : "Needed exactly:") << *Leader
                      << "\n");
    for (Use *Source : sources(Leader)) {
      bool IsResidue = Modulus && !isComplete(*Source);
      Demands[Source] = IsResidue ? Demand::reduced(Modulus) : Demand::exact();
      if (!isa<Constant>(*Source))
        ask(Flow.leader(*Source), stripExtensions(*Source) == Modulus
                                      ? Demand::exact()
                                      : Demands[Source]);
    }
  }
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
  return Demands.contains(&U) ? Demands.at(&U) : Demand::exact();
}

Demand Reductions::demandOn(const Value &V) const {
  Demand Total;
  for (const Use &U : V.uses())
    Total = Total.meet(demandOf(U));
  return Total;
}

} // namespace modfold
