#include "modfold/Vector/Loops/Nest.h"
#include "modfold/Analysis/Lockstep.h"
#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Lanes/Lanes.h"
#include "modfold/Vector/Loops/Estimate.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

bool worksLaneByLane(const Instruction &I) {
  if (sumIn(I) || (ringOp(&I) && ringOp(&I)->Is != RingOp::Sum) ||
      isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(I))
    return true;
  if (isWide(&I) || any_of(I.operands(), isWide))
    return lowersInLanes(I);
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isa<MinMaxIntrinsic>(I) ||
           is_contained({Intrinsic::abs, Intrinsic::bswap, Intrinsic::fshl,
                         Intrinsic::fshr, Intrinsic::usub_sat},
                        Call->getIntrinsicID());
  return isa<BinaryOperator, ICmpInst, SelectInst>(I) &&
         (!I.isIntDivRem() || isa<Constant>(I.getOperand(1)));
}

namespace {

class NestFinder {
public:
  NestFinder(Loop &Outer, PredicatedScalarEvolution &Evolution)
      : Outer(Outer), Evolution(Evolution), SE(*Evolution.getSE()) {}
  Attempt<Nest> run();

private:
  bool refuse(Obstacle Reason) {
    Why = Reason;
    return false;
  }
  bool countTrips();
  BasicBlock *follow(BasicBlock &Block);
  BasicBlock *takeArms(BasicBlock &Fork);
  bool take(BasicBlock &Block, BasicBlock *From);
  bool trace();
  bool orderDelays();
  bool sortPhis();
  bool addProgression(Instruction &I, Value *Of);
  bool addPeriodic(PHINode &Phi);
  bool need(Value *V);
  bool needResults();

  Loop &Outer;
  PredicatedScalarEvolution &Evolution;
  ScalarEvolution &SE;
  Nest Found;
  Obstacle Why = Obstacle::Length;
  bool HasStored = false;
  /// What decides between the arms.
  SmallVector<Value *, 2> Tests;
};

} // namespace

static bool endsAtLatch(const Loop &L) {
  return L.isLoopSimplifyForm() && L.getExitingBlock() == L.getLoopLatch() &&
         isa<BranchInst>(L.getLoopLatch()->getTerminator());
}

bool NestFinder::countTrips() {
  Found.Outer = &Outer;
  if (!Outer.isInnermost()) {
    Found.Inner = Outer.getSubLoops().front();
    if (Outer.getLoopsInPreorder().size() != 2 || !endsAtLatch(*Found.Inner))
      return false;
    Found.InnerTrips = SE.getSmallConstantTripCount(Found.Inner);
  }
  const SCEV *Again = Evolution.getBackedgeTakenCount();
  if (!Found.InnerTrips || isa<SCEVCouldNotCompute>(Again) ||
      Again->getType()->getIntegerBitWidth() > 64)
    return false;
  Type *Count = Type::getInt64Ty(SE.getContext());
  Found.Trips =
      SE.getAddExpr(SE.getNoopOrZeroExtend(Again, Count), SE.getOne(Count));
  return true;
}

/// The block after \p Block on the trace, which takes the likelier way.
BasicBlock *NestFinder::follow(BasicBlock &Block) {
  if (Found.Inner && &Block == Found.Inner->getLoopLatch())
    return Found.Inner->getExitBlock();
  if (BasicBlock *Next = Block.getSingleSuccessor())
    return Next;
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch || !Outer.isLoopInvariant(Branch->getCondition()))
    return Found.Inner ? nullptr : takeArms(Block);
  uint64_t IfTrue = 1, IfFalse = 0;
  extractBranchWeights(*Branch, IfTrue, IfFalse);
  Found.Assumed.emplace_back(Branch->getCondition(), IfTrue >= IfFalse);
  return Branch->getSuccessor(IfTrue < IfFalse);
}

/// Takes in all the ways from \p Fork, and returns the block in which they
/// meet.
BasicBlock *NestFinder::takeArms(BasicBlock &Fork) {
  SmallSetVector<BasicBlock *, 4> Ahead;
  SmallPtrSet<BasicBlock *, 8> Behind;
  for (BasicBlock *Block = &Fork;;) {
    Instruction *End = Block->getTerminator();
    if (!isa<BranchInst, SwitchInst>(End) || Block == Outer.getLoopLatch() ||
        isWide(End->getOperand(0)))
      return nullptr;
    if (!isa<BasicBlock>(End->getOperand(0)))
      Tests.push_back(End->getOperand(0));
    Behind.insert(Block);
    Ahead.insert(succ_begin(Block), succ_end(Block));
    const auto *Ready = find_if(Ahead, [&](BasicBlock *Next) {
      return all_of(predecessors(Next),
                    [&](BasicBlock *From) { return Behind.contains(From); });
    });
    if (Ready == Ahead.end())
      return nullptr;
    Block = *Ready;
    Ahead.erase(Ready);
    for (PHINode &Phi : Block->phis())
      Found.Joins.insert(&Phi);
    if (Ahead.empty())
      return Block;
    Found.Arms.insert(Block);
    if (!take(*Block, &Fork))
      return nullptr;
  }
}

bool NestFinder::take(BasicBlock &Block, BasicBlock *From) {
  bool IsInner = !Found.Inner || Found.Inner->contains(&Block);
  bool IsHeader = !From || (Found.Inner && &Block == Found.Inner->getHeader());
  for (Instruction &I : Block) {
    if (isa<PHINode>(I) && !IsHeader && !Found.Joins.contains(&I))
      Found.Merged[&I] = cast<PHINode>(I).getIncomingValueForBlock(From);
    bool IsAccess = isa<LoadInst, StoreInst>(I);
    if (IsAccess && !isPlainAccess(I))
      return refuse(Obstacle::Access);
    // Outside the inner loop there may be only loads, and only before it.
    if (IsAccess && !IsInner && (isa<StoreInst>(I) || HasStored))
      return refuse(Obstacle::InnerStore);
    if (!IsAccess && !isHint(I) &&
        (I.mayReadOrWriteMemory() || I.mayHaveSideEffects()))
      return refuse(obstacleIn(I));
    HasStored |= isa<StoreInst>(I);
    Found.Body.push_back(&I);
  }
  return true;
}

bool NestFinder::trace() {
  Why = Obstacle::Branch;
  SmallPtrSet<BasicBlock *, 8> Seen;
  for (BasicBlock *Block = Outer.getHeader(), *From = nullptr;
       Block && Seen.insert(Block).second && take(*Block, From);
       From = std::exchange(Block, follow(*Block)))
    if (Block == Outer.getLoopLatch())
      return !Found.Inner || Seen.contains(Found.Inner->getLoopLatch());
  return false;
}

/// Moves the values that are delayed to the start, with all they are made from.
bool NestFinder::orderDelays() {
  SetVector<Value *> Early;
  for (Value *Source : Found.Delays) {
    // A delay may delay another.
    for (size_t Left = Found.Delays.size();
         Left && is_contained(Found.Delays, Source); --Left)
      Source = Found.nextOf(*cast<PHINode>(Source));
    Early.insert(Source);
  }
  auto *FirstStore = find_if(Found.Body, IsaPred<StoreInst>);
  for (size_t Next = 0; Next < Early.size(); ++Next) {
    if (Found.Inner || !Found.Arms.empty())
      return false;
    if (Outer.isLoopInvariant(Early[Next]))
      continue;
    auto *I = cast<Instruction>(Early[Next]);
    if (is_contained(Found.Delays, I) || Found.Partial.contains(I) ||
        (isa<LoadInst>(I) && find(Found.Body, I) > FirstStore))
      return false;
    if (Value *Input = Found.Merged.lookup(I))
      Early.insert(Input);
    else if (!isa<PHINode>(I))
      Early.insert(I->value_op_begin(), I->value_op_end());
  }
  auto IsLate = [&](Value *V) { return !Early.contains(V); };
  auto Late = to_vector(make_filter_range(Found.Body, IsLate));
  erase_if(Found.Body, IsLate);
  Found.Body.append(Late);
  return true;
}

bool NestFinder::sortPhis() {
  for (PHINode &Phi : Outer.getHeader()->phis()) {
    // No assumption may be added for a phi that could be a secret, since the
    // guard of the lanes would branch on it.
    const SCEVAddRecExpr *Walk =
        SE.isSCEVable(Phi.getType()) && !isWide(&Phi)
            ? dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(&Phi))
            : nullptr;
    if (Walk && Walk->isAffine() && Walk->getLoop() == &Outer) {
      Found.Evolutions[&Phi] = Walk;
      continue;
    }
    if (!Phi.getType()->isIntegerTy())
      return refuse(Obstacle::Carried);
    if (Found.Inner || !(Found.addProduct(Phi) || Found.addAccumulator(Phi)))
      Found.Delays.push_back(&Phi);
    Found.Needed.insert(&Phi);
  }
  return orderDelays() || refuse(Obstacle::Carried);
}

/// Whether a mask keeps \p Index from advancing evenly. A test that it does
/// nothing would seldom hold.
static bool isMeantToWrap(Value *Index, const Loop &L, ScalarEvolution &SE) {
  auto *I = dyn_cast<Instruction>(Index);
  if (!I || !L.contains(I) ||
      !isa<GetElementPtrInst, BinaryOperator, CastInst>(I) ||
      isa<SCEVAddRecExpr>(SE.getSCEV(I)))
    return false;
  // LLVM also spells the extension of an unsigned int as a mask.
  if (const APInt *Mask; match(I, m_And(m_Value(), m_APInt(Mask))))
    return Mask->getActiveBits() < 16;
  return any_of(I->operands(), [&](Value *Part) {
    return SE.isSCEVable(Part->getType()) && isMeantToWrap(Part, L, SE);
  });
}

bool NestFinder::addProgression(Instruction &I, Value *Of) {
  const SCEV *Rest = Evolution.getSCEV(Of);
  if (!Found.Inner && !SE.isLoopInvariant(Rest, &Outer) &&
      !isMeantToWrap(Of, Outer, SE))
    Rest = Evolution.getAsAddRec(Of);
  if (!Rest)
    return refuse(Obstacle::Index);
  Found.Evolutions[&I] = Rest;
  auto TakeStep = [&](const Loop *L) {
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(Rest);
    if (!Walk || Walk->getLoop() != L || !Walk->isAffine())
      return SE.getZero(SE.getEffectiveSCEVType(Rest->getType()));
    Rest = Walk->getStart();
    return Walk->getStepRecurrence(SE);
  };
  const SCEV *InnerStep = TakeStep(Found.Inner), *Stride = TakeStep(&Outer);
  const auto *Step = dyn_cast<SCEVConstant>(InnerStep);
  if (!Step && isa<LoadInst>(I) && Stride->isZero() &&
      SE.isLoopInvariant(InnerStep, &Outer) &&
      SE.isLoopInvariant(Rest, &Outer)) {
    Found.Moving[&I] = {Rest, InnerStep, 0, /*IsPeriodic=*/true};
    return true;
  }
  if (!Step || !Step->getAPInt().isSignedIntN(24) ||
      !SE.isLoopInvariant(Rest, &Outer) ||
      (isa<PHINode>(I) && !isa<SCEVConstant>(Stride)))
    return refuse(Obstacle::Index);
  Found.Moving[&I] = {Rest, Stride, Step->getAPInt().getSExtValue()};
  return true;
}

bool NestFinder::addPeriodic(PHINode &Phi) {
  if (!Found.Inner)
    return false;
  SetVector<Instruction *> Parts;
  Parts.insert(&Phi);
  for (size_t Next = 0; Next < Parts.size(); ++Next) {
    Instruction *I = Parts[Next];
    Value *Input = Found.Merged.lookup(I);
    if (!Found.Inner->contains(I) || I->mayReadOrWriteMemory())
      return false;
    for (Value *Part : Input ? SmallVector<Value *>{Input}
                             : SmallVector<Value *>(I->operand_values()))
      if (!Outer.isLoopInvariant(Part))
        Parts.insert(cast<Instruction>(Part));
  }
  Found.Periodic.insert(Parts.begin(), Parts.end());
  return true;
}

bool NestFinder::need(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!V->getType()->isIntegerTy() && !isa<StoreInst>(V))
    return refuse(Obstacle::Operation);
  if (Outer.isLoopInvariant(V) || !Found.Needed.insert(I).second)
    return true;
  if (Found.Joins.contains(I))
    return all_of(I->operands(), [&](Value *Input) { return need(Input); });
  if (isa<LoadInst, StoreInst>(I))
    return addProgression(*I, getLoadStorePointerOperand(I)) &&
           (isa<LoadInst>(I) || need(I->getOperand(0)));
  if (isa<PHINode>(I))
    return Found.Merged.contains(I)         ? need(Found.Merged[I])
           : addPeriodic(*cast<PHINode>(I)) ? true
           : isWide(I)                      ? refuse(Obstacle::Carried)
                                            : addProgression(*I, I);
  auto *Call = dyn_cast<CallInst>(I);
  if (ringOp(I) && !Outer.isLoopInvariant(ringModulus(*Call)))
    return refuse(Obstacle::Operation);
  if (Found.isInArm(*I) && I->isIntDivRem() && !isSafeToSpeculativelyExecute(I))
    return refuse(Obstacle::Branch);
  if (!worksLaneByLane(*I))
    return refuse(Call && !isa<IntrinsicInst>(Call) &&
                          pseudoCallName(Call).empty()
                      ? Obstacle::Call
                      : Obstacle::Operation);
  return all_of(Call ? Call->args() : I->operands(),
                [&](Value *Part) { return need(Part); });
}

bool NestFinder::needResults() {
  auto NextOf = [&](PHINode &Phi) { return Found.nextOf(Phi); };
  for (Value *Last : map_range(Outer.getExitBlock()->phis(), NextOf)) {
    if (Outer.isLoopInvariant(Last) ||
        any_of(Found.Accumulators,
               [&](const Accumulator &Each) {
                 return is_contained(Each.Results, Last);
               }) ||
        is_contained(map_range(Outer.getHeader()->phis(), NextOf), Last))
      continue;
    if (Found.Partial.contains(Last))
      return refuse(Obstacle::Carried);
    Found.Lasts.insert(Last);
  }
  SmallVector<Value *> Results(Found.Lasts.getArrayRef());
  append_range(Results, Tests);
  for (const Accumulator &Each : Found.Accumulators)
    Results.push_back(NextOf(*Each.Phi));
  for (PHINode *Delay : Found.Delays)
    Results.push_back(NextOf(*Delay));
  // A step that nothing reads is dropped again, but stands for the cost.
  for (const check::RunningProduct &Each : Found.Products)
    Results.push_back(Each.Step);
  append_range(Results, make_filter_range(Found.Body, IsaPred<StoreInst>));
  return all_of(Results, [&](Value *V) { return need(V); });
}

Attempt<Nest> NestFinder::run() {
  if (endsAtLatch(Outer) && countTrips() && trace() && sortPhis() &&
      needResults())
    return std::move(Found);
  return Why;
}

Attempt<Nest> Nest::find(Loop &Outer, PredicatedScalarEvolution &Evolution) {
  return NestFinder(Outer, Evolution).run();
}

} // namespace modfold
