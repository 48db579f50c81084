#include "modfold/Lower/Loops/Nest.h"
#include "modfold/Analysis/Lockstep.h"
#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace modfold {

bool worksLaneByLane(const Instruction &I) {
  if (isKernel(&I) || isa<ZExtInst, TruncInst, FreezeInst>(I))
    return true;
  if (isWide(&I) || any_of(I.operands(), isWide))
    return I.isBitwiseLogicOp() || isa<SelectInst>(I);
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isa<MinMaxIntrinsic>(I) ||
           is_contained({Intrinsic::abs, Intrinsic::bswap, Intrinsic::fshl,
                         Intrinsic::fshr, Intrinsic::usub_sat},
                        Call->getIntrinsicID());
  return isa<BinaryOperator, SExtInst, ICmpInst, SelectInst>(I) &&
         (!I.isIntDivRem() || isa<Constant>(I.getOperand(1)));
}

/// Whether the user of \p U adds something to it, or takes something from it.
static bool onlyAdds(const Use &U) {
  auto &I = *cast<Instruction>(U.getUser());
  unsigned Place = U.getOperandNo();
  if (const KernelSpec *Spec = kernelSpec(&I))
    return Spec->Method != Strategy::Plain && !Spec->Quotient &&
           count_if(Spec->Terms,
                    [&](const Term &T) {
                      return is_contained(T.Factors, Place);
                    }) == 1 &&
           any_of(Spec->Terms, [&](const Term &T) {
             return T.Coefficient == 1 && !T.OverR &&
                    equal(T.Factors, ArrayRef(Place));
           });
  return I.getType()->isIntegerTy() && I.isAssociative() && I.isCommutative();
}

/// Equal for additions that may change places.
static std::pair<Value *, unsigned> kindOfSum(Instruction &Sum) {
  auto *Call = dyn_cast<CallInst>(&Sum);
  return {!Call            ? nullptr
          : isKernel(Call) ? ringModulus(*Call)
                           : Call->getCalledOperand(),
          Sum.getOpcode()};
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
  bool trace();
  bool addAccumulator(PHINode &Phi);
  std::optional<check::RunningProduct> productOf(PHINode &Phi) const;
  bool sortPhis();
  bool addProgression(Instruction &I, Value *Of);
  bool need(Value *V);
  bool needResults();

  Loop &Outer;
  PredicatedScalarEvolution &Evolution;
  ScalarEvolution &SE;
  Nest Found;
  Obstacle Why = Obstacle::Length;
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
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (Found.Inner && &Block == Found.Inner->getLoopLatch())
    return Found.Inner->getExitBlock();
  if (!Branch || Branch->isUnconditional())
    return Branch ? Branch->getSuccessor(0) : nullptr;
  if (!Outer.isLoopInvariant(Branch->getCondition()))
    return nullptr;
  uint64_t IfTrue = 1, IfFalse = 0;
  extractBranchWeights(*Branch, IfTrue, IfFalse);
  Found.Assumed.emplace_back(Branch->getCondition(), IfTrue >= IfFalse);
  return Branch->getSuccessor(IfTrue < IfFalse);
}

bool NestFinder::trace() {
  SmallPtrSet<BasicBlock *, 8> Seen;
  bool HasStored = false;
  for (BasicBlock *Block = Outer.getHeader(), *From = nullptr;
       Block && Seen.insert(Block).second;
       From = std::exchange(Block, follow(*Block))) {
    bool IsInner = !Found.Inner || Found.Inner->contains(Block);
    bool IsHeader = !From || (Found.Inner && Block == Found.Inner->getHeader());
    for (Instruction &I : *Block) {
      if (auto *Phi = dyn_cast<PHINode>(&I); Phi && !IsHeader)
        Found.Merged[Phi] = Phi->getIncomingValueForBlock(From);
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
    if (Block == Outer.getLoopLatch())
      return !Found.Inner || Seen.contains(Found.Inner->getLoopLatch()) ||
             refuse(Obstacle::Branch);
  }
  return refuse(Obstacle::Branch);
}

/// Follows \p Phi round the loop. It must pass only through additions, and
/// nothing else may read it on the way.
bool NestFinder::addAccumulator(PHINode &Phi) {
  Instruction *Sum = nullptr;
  SmallVector<Value *> Way;
  // No cast may drop a bit of a sum.
  unsigned Longest = 0, Shortest = UINT_MAX;
  for (Instruction *I = &Phi;;) {
    Way.push_back(I);
    SmallVector<Use *, 2> Uses;
    for (Use &U : I->uses())
      if (is_contained(Found.Body, U.getUser()))
        Uses.push_back(&U);
    if (Uses.size() != 1)
      return false;
    I = cast<Instruction>(Uses[0]->getUser());
    if (I == &Phi)
      break;
    if (!I->getType()->isIntegerTy())
      return false;
    if (isa<ZExtInst, TruncInst>(I) || Found.Merged.contains(I)) {
      Shortest = std::min(Shortest, widthOf(I));
      continue;
    }
    if (!onlyAdds(*Uses[0]) || (Sum && kindOfSum(*Sum) != kindOfSum(*I)))
      return false;
    Longest = std::max(Longest, widthOf(I));
    Sum = I;
  }
  if (!Sum || Longest > Shortest ||
      (isKernel(Sum) ? !Outer.isLoopInvariant(kindOfSum(*Sum).first)
                     : any_of(Way, IsaPred<CastInst>)))
    return false;
  Found.Accumulators.push_back({&Phi, Sum});
  Found.Partial.insert(Way.begin(), Way.end());
  return true;
}

std::optional<check::RunningProduct> NestFinder::productOf(PHINode &Phi) const {
  Value *Next = Phi.getIncomingValueForBlock(Outer.getLoopLatch());
  unsigned Shortest = UINT_MAX;
  for (; isa<ZExtInst, TruncInst>(Next); Next = cast<User>(Next)->getOperand(0))
    Shortest = std::min(Shortest, widthOf(Next));
  const KernelSpec *Spec = kernelSpec(Next);
  if (!Spec || Spec->Method == Strategy::Plain || Spec->Quotient ||
      Spec->isBinary() || Spec->Limit.bits() > Shortest ||
      Spec->OperandMax.size() != 2 || Spec->Terms.size() != 1 ||
      !equal(Spec->Terms[0].Factors, seq(2U)))
    return std::nullopt;
  auto *Step = cast<Instruction>(Next);
  for (unsigned Place : {0, 1})
    if (stripExtensions(Step->getOperand(Place)) == &Phi &&
        Outer.isLoopInvariant(Step->getOperand(!Place)))
      return check::RunningProduct{&Phi, Step, Step->getOperand(!Place)};
  return std::nullopt;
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
    if (auto Product = Found.Inner ? std::nullopt : productOf(Phi))
      Found.Products.push_back(*Product);
    else if (Found.Inner || !addAccumulator(Phi))
      return refuse(Obstacle::Carried);
    Found.Needed.insert(&Phi);
  }
  return true;
}

bool NestFinder::addProgression(Instruction &I, Value *Of) {
  const SCEV *Rest = Evolution.getSCEV(Of);
  if (!Found.Inner && !SE.isLoopInvariant(Rest, &Outer))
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
  const auto *Step = dyn_cast<SCEVConstant>(TakeStep(Found.Inner));
  const SCEV *Stride = TakeStep(&Outer);
  if (!Step || !Step->getAPInt().isSignedIntN(24) ||
      !SE.isLoopInvariant(Rest, &Outer) ||
      (isa<PHINode>(I) && !isa<SCEVConstant>(Stride)))
    return refuse(Obstacle::Index);
  Found.Moving[&I] = {Rest, Stride, Step->getAPInt().getSExtValue()};
  return true;
}

bool NestFinder::need(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!V->getType()->isIntegerTy() && !isa<StoreInst>(V))
    return refuse(Obstacle::Operation);
  if (Outer.isLoopInvariant(V) || !Found.Needed.insert(I).second)
    return true;
  if (isa<LoadInst, StoreInst>(I))
    return addProgression(*I, getLoadStorePointerOperand(I)) &&
           (isa<LoadInst>(I) || need(I->getOperand(0)));
  if (isa<PHINode>(I))
    return Found.Merged.contains(I) ? need(Found.Merged[I])
           : isWide(I)              ? refuse(Obstacle::Carried)
                                    : addProgression(*I, I);
  auto *Call = dyn_cast<CallInst>(I);
  if (!worksLaneByLane(*I))
    return refuse(Call && !isa<IntrinsicInst>(Call) ? Obstacle::Call
                                                    : Obstacle::Operation);
  return all_of(Call ? Call->args() : I->operands(),
                [&](Value *Part) { return need(Part); });
}

bool NestFinder::needResults() {
  BasicBlock *Latch = Outer.getLoopLatch();
  auto NextOf = [&](PHINode &Phi) {
    return Phi.getIncomingValueForBlock(Latch);
  };
  for (Value *Last : map_range(Outer.getExitBlock()->phis(), NextOf)) {
    if (Outer.isLoopInvariant(Last) ||
        is_contained(map_range(Outer.getHeader()->phis(), NextOf), Last))
      continue;
    if (Found.Partial.contains(Last))
      return refuse(Obstacle::Carried);
    Found.Lasts.insert(Last);
  }
  SmallVector<Value *> Results(Found.Lasts.getArrayRef());
  for (const Accumulator &Each : Found.Accumulators)
    Results.push_back(NextOf(*Each.Phi));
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
