#include "modfold/Lower/Loops/Nest.h"
#include "modfold/Analysis/Ranges.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace modfold {

static bool worksLaneByLane(const Instruction &I) {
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

static bool isPlainAccess(Instruction &I) {
  auto *Element = dyn_cast<IntegerType>(getLoadStoreType(&I));
  return Element && !I.isVolatile() && !I.isAtomic() &&
         !getLoadStoreAddressSpace(&I) &&
         (is_contained({8U, 16U, 32U}, Element->getBitWidth()) ||
          Element->getBitWidth() % 64 == 0);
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
  return false;
}

static Value *modulusIn(Instruction &Sum) {
  return ringModulus(cast<CallInst>(Sum));
}

namespace {

class NestFinder {
public:
  NestFinder(Loop &Outer, PredicatedScalarEvolution &Evolution)
      : Outer(Outer), Evolution(Evolution), SE(*Evolution.getSE()) {}
  std::optional<Nest> run();

private:
  bool countTrips();
  BasicBlock *follow(BasicBlock &Block);
  bool trace();
  Instruction *lastSum(PHINode &Phi) const;
  std::optional<check::RunningProduct> productOf(PHINode &Phi) const;
  bool sortPhis();
  bool addProgression(Instruction &I, Value *Of);
  bool need(Value *V);

  Loop &Outer;
  PredicatedScalarEvolution &Evolution;
  ScalarEvolution &SE;
  Nest Found;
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
      // Outside the inner loop there may be only loads, and only before it.
      if (isa<LoadInst, StoreInst>(I)
              ? !isPlainAccess(I) ||
                    (!IsInner && (isa<StoreInst>(I) || HasStored))
              : !isa<AssumeInst, NoAliasScopeDeclInst>(I) &&
                    (I.mayReadOrWriteMemory() || I.mayHaveSideEffects()))
        return false;
      HasStored |= isa<StoreInst>(I);
      Found.Body.push_back(&I);
    }
    if (Block == Outer.getLoopLatch())
      return !Found.Inner || Seen.contains(Found.Inner->getLoopLatch());
  }
  return false;
}

/// Follows \p Phi round the loop. Null unless it passes only through additions,
/// and nothing else reads it on the way.
Instruction *NestFinder::lastSum(PHINode &Phi) const {
  Instruction *Sum = nullptr;
  // No cast may drop a bit of a sum.
  unsigned Longest = 0, Shortest = UINT_MAX;
  for (Instruction *I = &Phi;;) {
    SmallVector<Use *, 2> Uses;
    for (Use &U : I->uses())
      if (is_contained(Found.Body, U.getUser()))
        Uses.push_back(&U);
    if (Uses.size() != 1)
      return nullptr;
    I = cast<Instruction>(Uses[0]->getUser());
    if (I == &Phi)
      return Longest <= Shortest &&
                     (!Sum || Outer.isLoopInvariant(modulusIn(*Sum)))
                 ? Sum
                 : nullptr;
    if (isa<ZExtInst, TruncInst>(I) || Found.Merged.contains(I)) {
      Shortest = std::min(Shortest, widthOf(I));
      continue;
    }
    if (!onlyAdds(*Uses[0]) || (Sum && modulusIn(*Sum) != modulusIn(*I)))
      return nullptr;
    Longest = std::max(Longest, widthOf(I));
    Sum = I;
  }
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
  BasicBlock *Latch = Outer.getLoopLatch();
  SmallPtrSet<Value *, 4> Carried;
  for (PHINode &Phi : Outer.getHeader()->phis()) {
    Value *Next = Phi.getIncomingValueForBlock(Latch);
    Carried.insert(Next);
    if (Instruction *Sum = Found.Inner ? nullptr : lastSum(Phi)) {
      Found.Accumulators.push_back({&Phi, Sum});
      Found.Needed.insert(&Phi);
      continue;
    }
    if (auto Product = Found.Inner ? std::nullopt : productOf(Phi)) {
      Found.Products.push_back(*Product);
      Found.Needed.insert(&Phi);
      continue;
    }
    // No assumption may be added for a phi that could be a secret, since the
    // guard of the lanes would branch on it.
    const SCEVAddRecExpr *Walk =
        SE.isSCEVable(Phi.getType()) && !isWide(&Phi)
            ? dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(&Phi))
            : nullptr;
    if (!Walk || !Walk->isAffine() || Walk->getLoop() != &Outer)
      return false;
    Found.Evolutions[&Phi] = Walk;
  }
  return all_of(Outer.getExitBlock()->phis(), [&](PHINode &Phi) {
    Value *Last = Phi.getIncomingValueForBlock(Latch);
    return Outer.isLoopInvariant(Last) || Carried.contains(Last);
  });
}

bool NestFinder::addProgression(Instruction &I, Value *Of) {
  const SCEV *Rest = Evolution.getSCEV(Of);
  if (!Found.Inner && !SE.isLoopInvariant(Rest, &Outer))
    Rest = Evolution.getAsAddRec(Of);
  if (!Rest)
    return false;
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
    return false;
  Found.Moving[&I] = {Rest, Stride, Step->getAPInt().getSExtValue()};
  return true;
}

bool NestFinder::need(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!V->getType()->isIntegerTy() && !isa<StoreInst>(V))
    return false;
  if (Outer.isLoopInvariant(V) || !Found.Needed.insert(I).second)
    return true;
  if (isa<LoadInst, StoreInst>(I))
    return addProgression(*I, getLoadStorePointerOperand(I)) &&
           (isa<LoadInst>(I) || need(I->getOperand(0)));
  if (isa<PHINode>(I))
    return Found.Merged.contains(I) ? need(Found.Merged[I])
                                    : !isWide(I) && addProgression(*I, I);
  auto *Call = dyn_cast<CallInst>(I);
  return worksLaneByLane(*I) && all_of(Call ? Call->args() : I->operands(),
                                       [&](Value *Part) { return need(Part); });
}

std::optional<Nest> NestFinder::run() {
  if (!allowsLanes(Outer) || !endsAtLatch(Outer) || !countTrips() || !trace() ||
      !sortPhis())
    return std::nullopt;
  for (const Accumulator &Each : Found.Accumulators)
    if (!need(Each.Phi->getIncomingValueForBlock(Outer.getLoopLatch())))
      return std::nullopt;
  // A step that nothing reads is dropped again, but stands for the cost.
  for (const check::RunningProduct &Each : Found.Products)
    if (!need(Each.Step))
      return std::nullopt;
  for (Instruction *I : Found.Body)
    if (isa<StoreInst>(I) && !need(I))
      return std::nullopt;
  return std::move(Found);
}

std::optional<Nest> Nest::find(Loop &Outer,
                               PredicatedScalarEvolution &Evolution) {
  return NestFinder(Outer, Evolution).run();
}

} // namespace modfold
