#include "modfold/Prepare/Repair/Spellings.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"
#include "modfold/Prepare/Repair/Speculation.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace llvm;

namespace modfold {

/// A longer loop that starts from data goes through a block of an array, and
/// not through the coordinates of one entry.
static constexpr unsigned MaxCountedEntries = 8;

Value *compareAllBytes(CallBase &Call) {
  IRBuilder<> B(&Call);
  Value *Length = Call.getArgOperand(2);
  uint64_t Known =
      isa<ConstantInt>(Length) ? cast<ConstantInt>(Length)->getZExtValue() : 0;
  bool NeedsOrder = !isOnlyUsedInZeroEqualityComparison(&Call);
  uint64_t Step = NeedsOrder || !Known
                      ? 1
                      : MinAlign(Known, Call.getDataLayout().getPointerSize());
  IntegerType *Part = B.getIntNTy(8 * Step);
  Type *Ty = NeedsOrder ? Call.getType() : Part;
  Value *Count =
      Known ? ConstantInt::get(Length->getType(), Known / Step) : Length;
  Value *Last = B.CreateSub(Count, ConstantInt::get(Count->getType(), 1));
  // It goes backwards, so that the first difference is the last one kept.
  Value *Found = emitCountedLoop(
      B, Count, {Constant::getNullValue(Ty)},
      [&](Value *Done, const LoopState &Later) {
        Value *Index = B.CreateNUWSub(Last, Done);
        // The type shows the repairs that this may span the rows of an array.
        auto Read = [&](unsigned Side) {
          Value *Place = B.CreateGEP(
              ArrayType::get(Part, Known / Step), Call.getArgOperand(Side),
              {ConstantInt::get(Index->getType(), 0), Index});
          return B.CreateZExt(B.CreateAlignedLoad(Part, Place, Align()), Ty);
        };
        Value *Left = Read(0), *Gap = B.CreateSub(Left, Read(1));
        return LoopState{
            NeedsOrder ? B.CreateSelect(B.CreateIsNull(Gap), Later[0], Gap)
                       : B.CreateOr(Later[0], Gap)};
      })[0];
  return NeedsOrder ? Found
                    : B.CreateZExt(B.CreateIsNotNull(Found), Call.getType());
}

/// Makes one index of the two in (t + d)[j].
static bool joinIndices(GetElementPtrInst &Outer) {
  const DataLayout &DL = Outer.getDataLayout();
  APInt Between(DL.getIndexTypeSizeInBits(Outer.getType()), 0);
  auto *Inner = dyn_cast<GetElementPtrInst>(
      Outer.getPointerOperand()->stripAndAccumulateConstantOffsets(
          DL, Between, /*AllowNonInbounds=*/true));
  if (!Inner || !Inner->getNumIndices() || Outer.getNumIndices() != 1 ||
      Inner->getType() != Outer.getType())
    return false;
  unsigned Last = Inner->getNumIndices();
  if (isa<Constant>(Inner->getOperand(Last)) ||
      isa<Constant>(Outer.getOperand(1)) ||
      std::next(gep_type_begin(Inner), Last - 1)
              .getSequentialElementStride(DL) !=
          gep_type_begin(Outer).getSequentialElementStride(DL))
    return false;
  IRBuilder<> B(&Outer);
  Type *Ty = DL.getIndexType(Outer.getType());
  auto *First = cast<GetElementPtrInst>(B.Insert(Inner->clone()));
  First->setOperand(Last, ConstantInt::get(Ty, 0));
  Value *Start = B.CreateSExtOrTrunc(Inner->getOperand(Last), Ty);
  Outer.setOperand(
      1, B.CreateAdd(Start, B.CreateSExtOrTrunc(Outer.getOperand(1), Ty)));
  Outer.setOperand(0, B.CreatePtrAdd(First, B.getInt(Between)));
  First->dropPoisonGeneratingFlags();
  Outer.dropPoisonGeneratingFlags();
  return true;
}

namespace {

/// A loop of fixed length, whose counters or pointers start from data.
struct Walk {
  Loop *L;
  unsigned Length;
  /// With their steps.
  SmallVector<std::pair<PHINode *, int64_t>, 2> Walkers;
};

} // namespace

PHINode *endAfter(Loop &L, BranchInst &Exit, unsigned Turns) {
  BasicBlock *Header = L.getHeader();
  IRBuilder<> B(Header, Header->begin());
  PHINode *Turn = B.CreatePHI(B.getInt64Ty(), 2, "turn");
  B.SetInsertPoint(Header->getFirstInsertionPt());
  Value *Next = B.CreateNUWAdd(Turn, B.getInt64(1));
  for (BasicBlock *From : predecessors(Header))
    Turn->addIncoming(L.contains(From) ? Next : B.getInt64(0), From);
  Exit.setCondition(B.CreateICmp(
      L.contains(Exit.getSuccessor(0)) ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ,
      Next, B.getInt64(Turns)));
  return Turn;
}

/// The others are computed from a new counter.
static void countFromZero(const Walk &Old) {
  PHINode *Turn = endAfter(
      *Old.L, *cast<BranchInst>(Old.L->getExitingBlock()->getTerminator()),
      Old.Length);
  IRBuilder<> B(Turn->getParent(), Turn->getParent()->getFirstInsertionPt());
  for (auto [Phi, Step] : Old.Walkers) {
    Value *Start = Phi->getIncomingValueForBlock(Old.L->getLoopPredecessor());
    Value *Now =
        Phi->getType()->isPointerTy()
            ? B.CreateGEP(ArrayType::get(B.getInt8Ty(), std::abs(Step)), Start,
                          Step < 0 ? B.CreateNeg(Turn) : Turn)
            : advance(B, Start, Step, Turn);
    if (auto *Element = dyn_cast<GetElementPtrInst>(Now))
      joinIndices(*Element);
    Phi->replaceAllUsesWith(Now);
    Phi->eraseFromParent();
  }
}

/// Those that go through a table, which \p IsEntry tells.
static SmallVector<Walk> findWalks(LoopFacts &Facts, const Secrecy &Levels,
                                   function_ref<bool(Instruction &)> IsEntry) {
  SmallVector<Walk> All;
  ScalarEvolution &SE = Facts.Evolution;
  for (Loop *L : Facts.Loops.getLoopsInPreorder()) {
    Walk Found{L};
    for (PHINode &Phi : L->getHeader()->phis()) {
      BasicBlock *Before = L->getLoopPredecessor();
      if (!Before || !SE.isSCEVable(Phi.getType()) ||
          SE.getTypeSizeInBits(Phi.getType()) > NarrowBits ||
          Levels.of(Phi.getIncomingValueForBlock(Before)) == Level::Public)
        continue;
      const auto *Steps = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi));
      if (Steps && Steps->getLoop() == L)
        if (auto Step =
                smallConstant(Steps->getStepRecurrence(SE), MaxOffsetBits))
          Found.Walkers.emplace_back(&Phi, *Step);
    }
    if (Found.Walkers.empty())
      continue;
    Found.Length = fixedLength(*L, SE);
    auto IsPlainCounter = [&](const auto &Each) {
      return Each.first->getType()->isIntegerTy() &&
             Levels.of(Each.first) != Level::Secret;
    };
    if (Found.Length &&
        (Found.Length <= MaxCountedEntries ||
         !all_of(Found.Walkers, IsPlainCounter)) &&
        isa<BranchInst>(L->getExitingBlock()->getTerminator()) &&
        hasInstruction(*L, IsEntry))
      All.push_back(Found);
  }
  return All;
}

bool respellLeaks(Function &F, Secrecy &Levels) {
  auto IsEntry = [&](Instruction &I) {
    return isa<GetElementPtrInst>(I) && I.getType()->isPointerTy() &&
           (Levels.of(&I) == Level::Secret || Levels.holdsWideResidues(&I));
  };
  SmallVector<Instruction *> Entries, Comparisons;
  for (Instruction &I : instructions(F))
    if (IsEntry(I))
      Entries.push_back(&I);
    else if (auto *Call = dyn_cast<CallInst>(&I);
             Call && routineOf(*Call) == Routine::Compare &&
             isa<ConstantInt>(Call->getArgOperand(2)) &&
             !Call->isMustTailCall() &&
             (Levels.holdsFieldValues(Call->getArgOperand(0)) ||
              Levels.holdsFieldValues(Call->getArgOperand(1))))
      Comparisons.push_back(Call);

  bool Changed = !Comparisons.empty();
  if (!Entries.empty()) {
    LoopFacts Facts(F);
    SmallVector<Walk> Walks = findWalks(Facts, Levels, IsEntry);
    erase_if(Entries, [&](Instruction *I) {
      return Levels.of(I->getOperand(0)) == Level::Public;
    });
    for_each(Walks, countFromZero);
    Changed |= !Walks.empty();
  }
  for (Instruction *I : Entries)
    Changed |= joinIndices(*cast<GetElementPtrInst>(I));
  for (Instruction *I : Comparisons) {
    I->replaceAllUsesWith(compareAllBytes(*cast<CallInst>(I)));
    I->eraseFromParent();
  }
  return Changed;
}

} // namespace modfold
