// if (s >= p) s -= p;   =>   s = s >= p ? s - p : s;

#include "modfold/Support/Wide.h"
#include "modfold/Transforms/Prepare.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

static constexpr unsigned MaxSpeculated = 12;

static bool isCheap(const BasicBlock &Arm) {
  auto IsCheap = [](const Instruction &I) {
    return I.isTerminator() || I.isBitwiseLogicOp() ||
           isa<ZExtInst, SExtInst, TruncInst, FreezeInst>(I) ||
           is_contained({Instruction::Add, Instruction::Sub}, I.getOpcode());
  };
  return !Arm.hasAddressTaken() && Arm.size() <= MaxSpeculated &&
         all_of(Arm, IsCheap);
}

static bool flatten(BasicBlock &Merge) {
  if (none_of(make_pointer_range(Merge.phis()), isWide))
    return false;
  BasicBlock *IfTrue, *IfFalse;
  BranchInst *Branch = GetIfCondition(&Merge, IfTrue, IfFalse);
  if (!Branch || Branch->getParent() == &Merge)
    return false;
  BasicBlock *Head = Branch->getParent();
  SmallVector<BasicBlock *, 2> Arms{IfTrue, IfFalse};
  erase(Arms, Head);
  if (!all_of(make_pointee_range(Arms), isCheap))
    return false;

  for (BasicBlock *Arm : Arms) {
    for (Instruction &I : *Arm)
      I.dropPoisonGeneratingFlags();
    hoistAllInstructionsInto(Head, Branch, Arm);
  }
  IRBuilder<> B(Branch);
  for (PHINode &Phi : make_early_inc_range(Merge.phis())) {
    Value *Select = B.CreateSelect(Branch->getCondition(),
                                   Phi.getIncomingValueForBlock(IfTrue),
                                   Phi.getIncomingValueForBlock(IfFalse));
    Select->takeName(&Phi);
    Phi.replaceAllUsesWith(Select);
    Phi.eraseFromParent();
  }
  B.CreateBr(&Merge);
  Branch->eraseFromParent();
  DeleteDeadBlocks(Arms);
  MergeBlockIntoPredecessor(&Merge);
  return true;
}

bool flattenBranches(Function &F) {
  bool Changed = removeUnreachableBlocks(F);
  SmallVector<WeakVH> Blocks;
  for (BasicBlock &Block : F)
    Blocks.emplace_back(&Block);
  for (Value *Block : Blocks)
    Changed |= Block && flatten(*cast<BasicBlock>(Block));
  return Changed;
}

} // namespace modfold
