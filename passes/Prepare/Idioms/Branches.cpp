// Turns branches that only choose between wide values into selects, however
// they are nested or joined by && and ||.
//
//   if (s >= p) s -= p;   =>   s = s >= p ? s - p : s;
//
// Every arm then runs, so it must be safe to run, and it must not divide,
// except a word by a constant.

#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Prepare/WordModuli.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// Without secrets, only an arm as short as a correction is worth running.
static constexpr unsigned MaxPublicArm = 12;

static bool isCheap(const Instruction &I) {
  return I.isTerminator() || I.isBitwiseLogicOp() ||
         isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(I) ||
         is_contained({Instruction::Add, Instruction::Sub}, I.getOpcode());
}

static bool isHint(const Instruction &I) {
  return isa<AssumeInst, NoAliasScopeDeclInst>(I) || I.isDebugOrPseudoInst();
}

static bool canAlwaysRun(const Instruction &I) {
  if (I.isIntDivRem() && isWide(&I) && !(dividesWord(I) && wordDivisorOf(I)) &&
      !constantValue(I.getOperand(1)).value_or(0).isPowerOfTwo())
    return false;
  // What an instruction says of its result holds only where it runs, which LLVM
  // 19 overlooks.
  if (const Value *Address = getLoadStorePointerOperand(&I);
      isa_and_nonnull<LoadInst, CallBase, IntToPtrInst>(
          Address ? getUnderlyingObject(Address) : nullptr))
    return false;
  return isa<BranchInst, PHINode>(I) || isHint(I) ||
         isSafeToSpeculativelyExecute(&I);
}

static bool canBeArm(const BasicBlock &Block) {
  if (Block.hasAddressTaken() || Block.isEntryBlock())
    return false;
  return modeOf(*Block.getParent()) == Mode::VariableTime
             ? Block.size() <= MaxPublicArm && all_of(Block, isCheap)
             : all_of(Block, canAlwaysRun);
}

namespace {

/// Blocks without a cycle, that are entered only from Head and left only for
/// Merge.
struct Diamond {
  BasicBlock *Head, *Merge;
  /// Each comes after its predecessors.
  SmallVector<BasicBlock *> Arms;

  Value *selectFor(PHINode &Phi) const;
  void flatten(Diagnostics &Report) const;
};

} // namespace

/// Where one side leads to a choice between the other side and something else,
/// the source had && or ||, and gets it back.
static Value *choose(IRBuilderBase &B, Value *Condition, Value *IfTrue,
                     Value *IfFalse) {
  if (!IfTrue || !IfFalse || IfTrue == IfFalse)
    return IfTrue ? IfTrue : IfFalse;
  Value *Inner, *Other;
  if (match(IfFalse,
            m_Select(m_Value(Inner), m_Specific(IfTrue), m_Value(Other))))
    return B.CreateSelect(B.CreateLogicalOr(Condition, Inner), IfTrue, Other);
  if (match(IfTrue,
            m_Select(m_Value(Inner), m_Value(Other), m_Specific(IfFalse))))
    return B.CreateSelect(B.CreateLogicalAnd(Condition, Inner), Other, IfFalse);
  return B.CreateSelect(Condition, IfTrue, IfFalse);
}

/// What \p Phi receives, as selects that follow the branches from Head.
Value *Diamond::selectFor(PHINode &Phi) const {
  IRBuilder<> B(Head->getTerminator());
  // Null for a block that does not lead to the phi.
  SmallDenseMap<BasicBlock *, Value *> From;
  for (BasicBlock *Block :
       concat<BasicBlock *const>(reverse(Arms), ArrayRef(Head))) {
    auto *Branch = cast<BranchInst>(Block->getTerminator());
    auto Along = [&](BasicBlock *Next) {
      return Next == Phi.getParent() ? Phi.getIncomingValueForBlock(Block)
                                     : From.lookup(Next);
    };
    Value *IfTrue = Along(Branch->getSuccessor(0));
    Value *IfFalse = Along(Branch->getSuccessor(Branch->isConditional()));
    B.SetCurrentDebugLocation(Branch->getDebugLoc());
    From[Block] = Branch->isConditional()
                      ? choose(B, Branch->getCondition(), IfTrue, IfFalse)
                      : IfTrue;
  }
  return From[Head];
}

void Diamond::flatten(Diagnostics &Report) const {
  Instruction *Branch = Head->getTerminator();
  for (BasicBlock *Arm : Arms) {
    for (Instruction &I : make_early_inc_range(*Arm)) {
      if (I.getOpcode() == Instruction::Mul && isWide(&I) &&
          none_of(I.operands(), IsaPred<Constant>))
        Report.costlyConstantTime(I, "this product is computed on both paths");
      if (auto *Phi = dyn_cast<PHINode>(&I))
        Phi->replaceAllUsesWith(selectFor(*Phi));
      if (isa<PHINode>(I) || isHint(I))
        I.eraseFromParent();
      else
        I.dropPoisonGeneratingFlags();
    }
    hoistAllInstructionsInto(Head, Branch, Arm);
  }

  for (PHINode &Phi : Merge->phis()) {
    Value *Chosen = selectFor(Phi);
    for (unsigned I = Phi.getNumIncomingValues(); I--;)
      if (BasicBlock *From = Phi.getIncomingBlock(I);
          From == Head || is_contained(Arms, From))
        Phi.removeIncomingValue(I, /*DeletePHIIfEmpty=*/false);
    Phi.addIncoming(Chosen, Head);
  }
  Instruction *Direct = IRBuilder<>(Branch).CreateBr(Merge);
  for (BasicBlock *Last : predecessors(Merge))
    if (MDNode *Loop = Last->getTerminator()->getMetadata(LLVMContext::MD_loop);
        Loop && (Last == Head || is_contained(Arms, Last)))
      Direct->setMetadata(LLVMContext::MD_loop, Loop);
  Branch->eraseFromParent();
  for (BasicBlock *Arm : Arms)
    Arm->dropAllReferences();
  for (BasicBlock *Arm : Arms)
    Arm->eraseFromParent();
}

/// The part of \p Closed that \p Head leads to, if that makes a choice and has
/// no other way in. In \p Closed each block comes after its successors.
static std::optional<Diamond>
diamondFrom(BasicBlock *Head, BasicBlock *Merge,
            const SetVector<BasicBlock *> &Closed) {
  Diamond Found{Head, Merge};
  SmallPtrSet<BasicBlock *, 8> Inside{Head};
  auto IsInside = [&](BasicBlock *Block) { return Inside.contains(Block); };
  for (BasicBlock *Block : reverse(Closed)) {
    if (none_of(predecessors(Block), IsInside))
      continue;
    if (!all_of(predecessors(Block), IsInside))
      return std::nullopt;
    Inside.insert(Block);
    Found.Arms.push_back(Block);
  }
  if (count_if(predecessors(Merge), IsInside) < 2)
    return std::nullopt;
  return Found;
}

/// Walks back from \p Merge, so the innermost choice is found first.
static std::optional<Diamond> findDiamond(BasicBlock *Merge) {
  if (!Merge->hasNPredecessorsOrMore(2) || none_of(Merge->phis(), isGuarded))
    return std::nullopt;
  SetVector<BasicBlock *> Closed;
  SmallVector<BasicBlock *> Pending(predecessors(Merge));
  for (size_t Next = 0; Next < Pending.size(); ++Next) {
    BasicBlock *Block = Pending[Next];
    if (Closed.contains(Block) || !isa<BranchInst>(Block->getTerminator()) ||
        !all_of(successors(Block), [&](BasicBlock *After) {
          return After == Merge || Closed.contains(After);
        }))
      continue;
    if (!Block->getSingleSuccessor())
      if (std::optional<Diamond> Found = diamondFrom(Block, Merge, Closed))
        return Found;
    if (Block != Merge && canBeArm(*Block)) {
      Closed.insert(Block);
      append_range(Pending, predecessors(Block));
    }
  }
  return std::nullopt;
}

bool flattenBranches(Function &F, Diagnostics &Report) {
  bool Changed = removeUnreachableBlocks(F);
  SmallVector<WeakVH> Blocks(make_pointer_range(F));
  for (WeakVH &Block : Blocks)
    while (std::optional<Diamond> Found =
               Block ? findDiamond(cast<BasicBlock>(Block)) : std::nullopt) {
      Found->flatten(Report);
      MergeBlockIntoPredecessor(Found->Merge);
      Changed = true;
    }
  return Changed;
}

/// The branch that picks among the inputs of \p Phi, unless a loop comes
/// between.
static Instruction *choosingBranch(PHINode &Phi, const DominatorTree &DT,
                                   const LoopInfo &Loops) {
  BasicBlock *Merge = Phi.getParent();
  if (!DT.isReachableFromEntry(Merge) || Merge->getUniquePredecessor())
    return nullptr;
  BasicBlock *Head = DT[Merge]->getIDom()->getBlock();
  SmallSetVector<BasicBlock *, 8> Arms;
  Arms.insert(Merge);
  for (size_t I = 0; I < Arms.size(); ++I) {
    if (Loops.isLoopHeader(Arms[I]) || Arms[I]->isEHPad())
      return nullptr;
    for (BasicBlock *From : predecessors(Arms[I]))
      if (From != Head)
        Arms.insert(From);
  }
  return Loops.getLoopFor(Head) == Loops.getLoopFor(Merge)
             ? Head->getTerminator()
             : nullptr;
}

void reportChoices(Function &F, FunctionAnalysisManager &AM,
                   Diagnostics &Report) {
  for (Instruction &I : instructions(F)) {
    auto *Phi = isWide(&I) ? dyn_cast<PHINode>(&I) : nullptr;
    if (Instruction *Branch =
            Phi ? choosingBranch(*Phi, AM.getResult<DominatorTreeAnalysis>(F),
                                 AM.getResult<LoopAnalysis>(F))
                : nullptr)
      Report.noticed(
          *Branch, "Branch",
          "this choice of a wide value keeps its branch; if the condition is "
          "secret, compute both values before choosing");
    if (isWide(&I) &&
        match(&I, m_Load(m_Select(m_Value(), m_Value(), m_Value()))))
      Report.noticed(I, "Address",
                     "this choice of a wide value picks an address; if the "
                     "condition is secret, load both values before choosing");
  }
}

} // namespace modfold
