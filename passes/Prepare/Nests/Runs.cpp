// A product of polynomials wraps round somewhere in its inner loop. Between
// such points, its indices advance by equal steps and its tests do not change.
//
//   for (j = 0; j < n; j++)          for (j = 0; j < n;)
//     f(r[(i + j) % n]);       =>      for (k = (i + j) % n; k < n && j < n;)
//                                        f(r[k++]), j++;
//
// The lengths of the runs give away nothing that the source hides, since each
// iteration shows the same in a branch or an address.

#include "modfold/IR/Compat.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Nests/Nests.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-prepare"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumCut, "Loops cut into runs");

/// A shorter run fills no vector.
static constexpr unsigned MinRun = 16;

namespace {

/// An instruction that compares a counter with a bound, or reduces it by one.
struct Crossing {
  Instruction *At;
  const SCEV *Start;
  bool Rises;
  Value *Bound;
};

} // namespace

static std::optional<Crossing> crossingAt(Instruction &I, const Loop &L,
                                          ScalarEvolution &SE) {
  if (auto *Test = dyn_cast<ICmpInst>(&I);
      Test && L.isLoopInvariant(I.getOperand(0)))
    Test->swapOperands();
  if (!isa<ICmpInst, BinaryOperator>(I) ||
      !L.isLoopInvariant(I.getOperand(1)) ||
      !I.getOperand(0)->getType()->isIntegerTy() || isWide(I.getOperand(0)))
    return std::nullopt;
  const auto *Walk = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(I.getOperand(0)));
  const SCEV *Step =
      Walk && Walk->getLoop() == &L ? Walk->getStepRecurrence(SE) : nullptr;
  if (!Step || !(Step->isOne() || Step->isAllOnesValue()))
    return std::nullopt;
  Crossing Found{&I, Walk->getStart(), Step->isOne(), I.getOperand(1)};
  if (isa<ICmpInst>(I))
    return Found;
  // That makes a nest, whose inner loops are all equally long.
  if (Found.Start->isZero())
    return std::nullopt;
  if (const APInt *Mask; match(&I, m_And(m_Value(), m_LowBitMask(Mask))))
    Found.Bound = ConstantInt::get(I.getType(), *Mask + 1);
  else if (I.getOpcode() != Instruction::URem)
    return std::nullopt;
  return constantValue(Found.Bound).value_or(MinRun) >= MinRun
             ? std::optional(Found)
             : std::nullopt;
}

/// Whether each iteration of \p L branches on \p V, or has it in an address.
static bool isShown(Value *V, const Loop &L, DominatorTree &DT,
                    unsigned Depth = 0) {
  return any_of(V->users(), [&](User *U) {
    auto *I = cast<Instruction>(U);
    if (!L.contains(I) || !DT.dominates(I->getParent(), L.getLoopLatch()))
      return false;
    if (isa<BranchInst>(I))
      return !Depth && I->getParent() != L.getLoopLatch();
    return getLoadStorePointerOperand(I) == V ||
           (Depth < 5 &&
            isa<GetElementPtrInst, CastInst, SelectInst, AddOperator,
                SubOperator>(I) &&
            isShown(I, L, DT, Depth + 1));
  });
}

/// How many more steps leave the outcome of \p Test as it is for \p Counter.
static Value *stepsAlike(IRBuilderBase &B, ICmpInst &Test, Value *Counter,
                         Value *Bound, bool Rises) {
  // A falling counter's complement rises.
  if (!Rises) {
    Counter = B.CreateNot(Counter);
    Bound = B.CreateNot(Bound);
  }
  CmpInst::Predicate Is =
      Rises ? Test.getPredicate() : Test.getSwappedPredicate();
  auto *Ty = cast<IntegerType>(Counter->getType());
  Value *Below = B.CreateSub(Bound, ConstantInt::get(Ty, 1)),
        *Top = B.getInt(Test.isSigned() ? ~APInt::getSignMask(Ty->getBitWidth())
                                        : Ty->getMask());
  Value *Last = Test.isEquality() || ICmpInst::isLT(Is) || ICmpInst::isGE(Is)
                    ? Below
                    : Bound;
  Value *Steps = B.CreateSub(Last, Counter);
  return B.CreateBinaryIntrinsic(
      Intrinsic::umin, Steps,
      B.CreateSub(Test.isEquality() ? Bound : Top, Counter));
}

/// Puts a loop round \p L that runs it for a stretch at a time. Returns the
/// value of the crossing at the start of a run.
static Value *cutIntoRuns(Loop &L, const Crossing &Cross, Value *First,
                          Value *Trips, ScalarEvolution &SE) {
  BasicBlock *Before = L.getLoopPreheader(), *Header = L.getHeader(),
             *Latch = L.getLoopLatch(), *Exit = L.getExitBlock();
  auto Strides = stepsOfPhis(L, SE);
  IRBuilder<> B(Before->getTerminator());
  auto Frozen = [&](Value *V) {
    return isa<ConstantInt>(V) ? V : B.CreateFreeze(V);
  };
  First = Frozen(First);
  Value *Bound = Frozen(Cross.Bound);
  auto *Run = BasicBlock::Create(B.getContext(), "run", Header->getParent(),
                                 Header),
       *Next =
           BasicBlock::Create(B.getContext(), "ran", Header->getParent(), Exit);
  Before->getTerminator()->setSuccessor(0, Run);
  Header->replacePhiUsesWith(Before, Run);
  Exit->replacePhiUsesWith(Latch, Next);

  B.SetInsertPoint(Run);
  Type *Ty = First->getType(), *Count = Trips->getType();
  PHINode *Done = B.CreatePHI(Count, 2);
  resumeEachTime(B, L, Strides, Done, *Before, *Next);
  auto Along = Cross.Rises ? Instruction::Add : Instruction::Sub;
  Value *Counter = B.CreateBinOp(Along, First, B.CreateTrunc(Done, Ty)),
        *Outcome, *Steps;
  auto Least = [&](Value *X, Value *Y) {
    return B.CreateBinaryIntrinsic(Intrinsic::umin, X, Y);
  };
  auto *Test = dyn_cast<ICmpInst>(Cross.At);
  if (Test) {
    Outcome = B.CreateICmp(Test->getPredicate(), Counter, Bound);
    Steps = stepsAlike(B, *Test, Counter, Bound, Cross.Rises);
  } else {
    Instruction *Remainder =
        B.Insert(BinaryOperator::CreateURem(Counter, Bound));
    markPublic(*Remainder);
    // LLVM would see a division in each address, which it dare not repeat.
    Steps = Outcome = B.CreateFreeze(Remainder);
    if (Cross.Rises)
      Steps =
          Least(B.CreateAdd(Bound, B.CreateNot(Outcome)), B.CreateNot(Counter));
  }
  Value *Length = B.CreateNUWAdd(
      Least(B.CreateZExt(Steps, Count), B.CreateAdd(Trips, B.CreateNot(Done))),
      B.getInt64(1));
  B.CreateBr(Header);

  Instruction *Back = Latch->getTerminator();
  B.SetInsertPoint(Next);
  Value *Reached = B.CreateNUWAdd(Done, Length);
  Done->addIncoming(B.getInt64(0), Before);
  Done->addIncoming(Reached, Next);
  B.CreateCondBr(B.CreateICmpEQ(Reached, Trips), Exit, Run);

  PHINode *Index = IRBuilder<>(&Header->front()).CreatePHI(Count, 2);
  B.SetInsertPoint(Back);
  Index->addIncoming(B.getInt64(0), Run);
  countTo(B, Index, Length, Next, /*HasNSW=*/false)
      ->copyMetadata(*Back, LLVMContext::MD_loop);
  Back->eraseFromParent();
  B.SetInsertPoint(Cross.At);
  // In 64 bits, LLVM sees that an index does not wrap.
  Value *Now = Test ? Outcome
                    : B.CreateBinOp(Along, B.CreateZExt(Outcome, Count), Index);
  for (User *U : make_early_inc_range(Cross.At->users()))
    if (!Test && isa<ZExtInst>(U) && U->getType() == Count)
      U->replaceAllUsesWith(Now);
  Cross.At->replaceAllUsesWith(B.CreateTrunc(Now, Cross.At->getType()));
  Cross.At->eraseFromParent();
  return Outcome;
}

/// Gives \p L a copy for the runs in which \p Outcome is false.
static void unswitch(Loop &L, Value *Outcome, LoopVersions &Versions) {
  BranchInst *Choice = Versions.add(L);
  for (unsigned Side : {0, 1})
    replaceDominatedUsesWith(
        Outcome, ConstantInt::getBool(Outcome->getContext(), !Side),
        Versions.get<DominatorTreeAnalysis>(),
        BasicBlockEdge(Choice->getParent(), Choice->getSuccessor(Side)));
  Choice->setCondition(Outcome);
  Choice->setMetadata(LLVMContext::MD_prof, nullptr);
}

static bool cutIntoRuns(Loop &L, LoopVersions &Versions) {
  FunctionAnalysisManager &FAM = Versions.FAM;
  if (!L.isInnermost() || !mayGainFromLanes(L, FAM) || !L.getLoopLatch() ||
      L.getExitingBlock() != L.getLoopLatch() ||
      !isa<BranchInst>(L.getLoopLatch()->getTerminator()))
    return false;
  ScalarEvolution &SE = Versions.get<ScalarEvolutionAnalysis>();
  SmallVector<Crossing, 1> Found;
  SmallPtrSet<Value *, 2> Conditions;
  for (Instruction *I : codeOf(L)) {
    if (!isGuaranteedToTransferExecutionToSuccessor(I) ||
        (I->mayHaveSideEffects() && !isHint(*I) && !isa<StoreInst>(I)))
      return false;
    if (I->isTerminator() && I->getNumSuccessors() > 1 &&
        I->getParent() != L.getLoopLatch())
      Conditions.insert(I->getOperand(0));
    if (auto Cross = crossingAt(*I, L, SE);
        Cross && isShown(I, L, Versions.get<DominatorTreeAnalysis>()))
      Found.push_back(*Cross);
  }
  unsigned Most = SE.getSmallConstantMaxTripCount(&L);
  if (Found.size() != 1 || Conditions.size() > Conditions.count(Found[0].At) ||
      (Most && Most < 2 * MinRun) || !Versions.prepare(L))
    return false;
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  SCEVExpander Expander(MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, "runs"));
  Value *Trips = Expander.isSafeToExpandAt(Found[0].Start, Before)
                     ? expandTrips(L, SE)
                     : nullptr;
  if (!Trips)
    return false;
  Value *First = Expander.expandCodeFor(Found[0].Start, nullptr, Before);
  Expander.clear();
  ++NumCut;
  BasicBlock *Header = L.getHeader();
  Value *Outcome = cutIntoRuns(L, Found[0], First, Trips, SE);
  FAM.invalidate(Versions.F, PreservedAnalyses::none());
  if (isa<ICmpInst>(Outcome))
    unswitch(*normalisedLoopAt(Header, FAM), Outcome, Versions);
  return true;
}

bool cutLoopsIntoRuns(Function &F, FunctionAnalysisManager &FAM) {
  if (!forEachLoop(F, FAM, [](Loop &L, LoopVersions &Versions) {
        return cutIntoRuns(L, Versions);
      }))
    return false;
  removeUnreachableBlocks(F);
  return true;
}

} // namespace modfold
