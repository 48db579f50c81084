#include "modfold/Prepare/Repair/Choices.h"
#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/Repair/Arms.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-repair"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumFlattened, "Choices that lost their branches");

/// In instructions. A whole scalar multiplication is well below this.
static constexpr double MaxWork = 1 << 22;
/// Without secrets, only an arm as short as a correction is worth running.
static constexpr unsigned MaxPublicArm = 12;

namespace {

class Flattener {
public:
  explicit Flattener(Function &F) : Facts(F), PDT(F) {}

  /// Plans the arms that follow \p Head, unless an earlier plan has them. With
  /// \p Admits, they must be straight code that it accepts. If \p Runner goes
  /// on trust, only the Secret branches go.
  Obstacle plan(BasicBlock &Head, Speculation &Runner,
                function_ref<bool(Instruction &)> Admits = nullptr);
  bool isPlanned(BasicBlock *Block) const { return Taken.contains(Block); }
  BasicBlock *mergeOf(BasicBlock &Head) const {
    return PDT[&Head]->getIDom()->getBlock();
  }
  ArrayRef<Arms> plans() const { return Plans; }
  /// Returns whether there were any plans.
  bool run();

  SmallPtrSet<BasicBlock *, 8> Secret;

private:
  bool isScratch(const Access &Write, const Arms &Region) const;
  Obstacle study(Instruction &I, Arms &Region, double &Work);

  LoopFacts Facts;
  PostDominatorTree PDT;
  SmallVector<Arms, 0> Plans;
  DenseSet<BasicBlock *> Taken;
};

} // namespace

/// Whether \p Write is to a temporary of its own arm, which nothing reads
/// unless the source would have made the write.
bool Flattener::isScratch(const Access &Write, const Arms &Region) const {
  auto *Writer = cast<Instruction>(Write.Pointer->getUser());
  auto *Slot = dyn_cast<AllocaInst>(getUnderlyingObject(*Write.Pointer, 0));
  if (!Slot)
    return false;
  const DominatorTree &DT = Facts.Dominators;
  BasicBlock *Arm = Region.armOf(Writer->getParent());
  // LLVM may have copied the start of one lifetime into several arms.
  SmallVector<IntrinsicInst *> Starts = only<IntrinsicInst>(Slot->users());
  erase_if(Starts, [](IntrinsicInst *I) {
    return I->getIntrinsicID() != Intrinsic::lifetime_start;
  });
  if (BasicBlock *Born =
          Starts.size() == 1 ? Region.armOf(Starts[0]->getParent()) : nullptr;
      Born && DT.dominates(Starts[0], Writer) && PDT.dominates(Arm, Born))
    return true;

  // Not every temporary has the markers of a lifetime.
  if (Write.Pointer->get()->stripInBoundsConstantOffsets() != Slot ||
      plainAccessesOf(*Writer).empty() || !isUnshared(Slot))
    return false;
  SmallVector<Value *> Pointers = {Slot};
  while (!Pointers.empty())
    for (Use &U : Pointers.pop_back_val()->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      bool OnlyWrites =
          I->isLifetimeStartOrEnd() || (isa<StoreInst, MemIntrinsic>(I) &&
                                        U.getOperandNo() == isa<StoreInst>(I));
      if (isa<GetElementPtrInst>(I))
        Pointers.push_back(I);
      else if (!OnlyWrites &&
               (isa<PHINode, SelectInst, StoreInst>(I) ||
                I->getType()->isPointerTy() || !Region.armOf(I->getParent()) ||
                !DT.dominates(Writer, I)))
        return false;
    }
  return true;
}

Obstacle Flattener::study(Instruction &I, Arms &Region, double &Work) {
  Speculation &Runner = *Region.Runner;
  SmallVector<Access> Accesses;
  if (Obstacle Why = Runner.study(I, Accesses, Work))
    return Why;
  // Any other test may be one of the processor.
  if (Runner.needsFeatures(I) && !Runner.Trusts &&
      !testsDigit(*Region.Head, Facts.Loops))
    return NeedsFeatures;
  Precaution &Step = Region.Steps.emplace_back(Precaution::of(I, Facts));
  Region.BreaksRestrict |= Runner.readsVariables(I);
  for (const Access &Each : Accesses) {
    bool IsScratch = Each.Writes && isScratch(Each, Region);
    Step.IsPredicated |= Each.Writes && !IsScratch;
    if (Runner.Trusts) {
      Region.BreaksRestrict |= mayBeRestricted(*Each.Pointer);
      continue;
    }
    bool IsFixed =
        isa<AllocaInst>(Each.Pointer->get()->stripInBoundsConstantOffsets());
    if (IsFixed && Runner.keepInside(Each, *Region.Head, Facts, Step))
      continue;
    if (MaybeAlign Shown = coveredAlignment(Each, *Region.Head, Facts);
        Shown && (*Shown >= Each.Alignment || isa<LoadInst, StoreInst>(I))) {
      if (*Shown < Each.Alignment)
        Step.Alignment = Shown;
      continue;
    }
    Region.BreaksRestrict |= mayBeRestricted(*Each.Pointer);
    if (Runner.keepInside(Each, *Region.Head, Facts, Step))
      continue;
    if (!isOperandOfLoop(Each, *Region.Head, Facts))
      return Each.Writes ? "writes memory that is neither a local variable nor "
                           "written on every path"
                         : "reads memory that may not be valid";
    Step.Nullable.push_back(Each);
  }
  return std::nullopt;
}

Obstacle Flattener::plan(BasicBlock &Head, Speculation &Runner,
                         function_ref<bool(Instruction &)> Admits) {
  Arms Region(Runner);
  if (Obstacle Why = Region.find(Head, Facts, PDT, Admits))
    return Why;
  if (Admits && Region.hasLoop())
    return "has a loop";
  if (isPlanned(Region.Head) || any_of(Region.Blocks, [&](BasicBlock *Block) {
        return isPlanned(Block);
      }))
    return "overlaps another choice";
  double Total = 0;
  for (BasicBlock *Block : Region.Blocks) {
    double Work = 0;
    for (Instruction &I : *Block)
      if (Obstacle Why = study(I, Region, Work))
        return Why;
    Total += Work * turnsOf(*Block, Facts.Loops.getLoopFor(Region.Head), Facts);
  }
  if (Total > MaxWork && !Runner.Trusts)
    return "would take too long to run on every path";
  Taken.insert(Region.Head);
  Taken.insert(Region.Blocks.begin(), Region.Blocks.end());
  Plans.push_back(std::move(Region));
  return std::nullopt;
}

bool Flattener::run() {
  // The plans hold on to one another's values, so nothing goes until the end.
  SmallVector<WeakVH> Joined;
  SmallVector<WeakTrackingVH> Unused;
  SmallSetVector<Value *, 8> Temporaries;
  for (Arms &Region : Plans) {
    Region.linearise(Secret);
    Region.listLeftovers(Unused);
    Joined.append(Region.Blocks.begin(), Region.Blocks.end());
    Joined.emplace_back(Region.Merge);
    for (const Precaution &Step : Region.Steps)
      if (Step.I->isLifetimeStartOrEnd())
        Temporaries.insert(cast<CallBase>(Step.I)->arg_end()[-1]);
    ++NumFlattened;
  }
  if (any_of(Plans, std::mem_fn(&Arms::BreaksRestrict)))
    forgetRestrict(*Plans.front().Head->getParent());
  for (Arms &Region : Plans)
    Region.speculate();
  // A lifetime that ended on one path would now end in the middle of another.
  for_each(Temporaries, dropLifetime);
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  for (Value *Block : Joined)
    if (Block)
      MergeBlockIntoPredecessor(cast<BasicBlock>(Block));
  return !Plans.empty();
}

bool dropUnreachableDefaults(Function &F) {
  bool Changed = false;
  for (BasicBlock &Block : F)
    if (auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator());
        Switch && Switch->getNumCases() &&
        isa<UnreachableInst>(Switch->getDefaultDest()->front())) {
      SwitchInstProfUpdateWrapper Editor(*Switch);
      Switch->setDefaultDest(Switch->case_begin()->getCaseSuccessor());
      Editor.removeCase(Switch->case_begin());
      Changed = true;
    }
  return removeUnreachableBlocks(F) || Changed;
}

static void reportCosts(const Arms &Region, Diagnostics &Report) {
  for (const Precaution &Step : Region.Steps)
    if (Instruction &I = *Step.I; I.getOpcode() == Instruction::Mul &&
                                  isWide(&I) &&
                                  none_of(I.operands(), IsaPred<Constant>))
      Report.costlyConstantTime(I, "this product is computed on both paths");
    else if (calleeOf(I))
      Report.costlyConstantTime(I, "this call is made on both paths");
}

bool flattenChoices(Function &F, MutableArrayRef<Choice> Choices,
                    Speculation &Runner, Speculation &Trusting,
                    Diagnostics &Report) {
  Runner.removeUnwinding(F);
  bool Changed = dropUnreachableDefaults(F);
  // The choices inside the loops of an arm have their turn in a later round.
  for (bool Again = true; Again; Changed |= Again) {
    Flattener Round(F);
    for (const Choice &Each : Choices)
      if (Each.IsSecret)
        Round.Secret.insert(Each.head());
    for (Choice &Each : Choices) {
      BasicBlock *Head = Each.head();
      // A loop's exit has its reason already.
      if (!Head || !conditionOf(*Head) || Round.isPlanned(Head) || Each.IsExit)
        continue;
      Each.Why = Round.plan(*Head, Runner);
      if (Each.Why && Each.IsSecret)
        Each.Why = Round.plan(*Head, Trusting);
    }
    for (const Arms &Region : Round.plans())
      reportCosts(Region, Report);
    Again = Round.run();
    if (Again)
      forgetAccessPatterns(F);
  }
  return Changed;
}

static bool isShort(Instruction &I) {
  if (isa<BranchInst, PHINode>(I) || I.isDebugOrPseudoInst())
    return true;
  if (modeOf(*I.getFunction()) == Mode::VariableTime)
    return I.getParent()->sizeWithoutDebug() <= MaxPublicArm &&
           (I.isBitwiseLogicOp() ||
            isa<ZExtInst, SExtInst, TruncInst, FreezeInst, AddOperator,
                SubOperator>(I));
  bool IsLong =
      isWide(&I) &&
      (I.isIntDivRem()
           ? !dividesWord(I) &&
                 !constantValue(I.getOperand(1)).value_or(0).isPowerOfTwo()
           : isa<MulOperator>(I) && none_of(I.operands(), IsaPred<Constant>));
  return !IsLong && isSafeToSpeculativelyExecute(&I);
}

void flattenShortChoices(Function &F) {
  removeUnreachableBlocks(F);
  Objects Memory;
  Speculation Runner(Memory);
  auto GivesValue = [](BasicBlock &Block) {
    return Block.hasNPredecessorsOrMore(2) && any_of(Block.phis(), isGuarded);
  };
  for (bool Again = any_of(F, GivesValue); Again;) {
    Flattener Round(F);
    for (BasicBlock *Head : ReversePostOrderTraversal<Function *>(&F))
      if (BasicBlock *Merge = Round.mergeOf(*Head);
          conditionOf(*Head) && Merge && GivesValue(*Merge) &&
          !Round.isPlanned(Head))
        Round.plan(*Head, Runner, isShort);
    Again = Round.run();
  }
}

} // namespace modfold
