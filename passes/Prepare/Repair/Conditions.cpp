#include "modfold/Prepare/Repair/Conditions.h"
#include "modfold/Analysis/DataFlow.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

bool hasPublicPart(Value *Condition, SecretTest IsSecret) {
  Value *First, *Second;
  return !IsSecret(Condition) ||
         (match(Condition, m_LogicalOp(m_Value(First), m_Value(Second))) &&
          (hasPublicPart(First, IsSecret) || hasPublicPart(Second, IsSecret)));
}

/// Goes \p To a successor of \p Branch at once if \p Condition has \p Outcome.
static void testFirst(Instruction &Branch, Value *Condition, bool Outcome,
                      BasicBlock *To) {
  BasicBlock *Head = Branch.getParent();
  BasicBlock *Rest = Head->splitBasicBlock(&Branch);
  for (PHINode &Phi : To->phis())
    Phi.addIncoming(Phi.getIncomingValueForBlock(Rest), Head);
  ReplaceInstWithInst(
      Head->getTerminator(),
      BranchInst::Create(Outcome ? To : Rest, Outcome ? Rest : To, Condition));
}

void splitCondition(BranchInst &Branch, SecretTest IsSecret) {
  Value *Whole = Branch.getCondition(), *First, *Second;
  if (!IsSecret(Whole) || !hasPublicPart(Whole, IsSecret) ||
      !match(Whole, m_LogicalOp(m_Value(First), m_Value(Second))))
    return;
  bool IsOr = match(Whole, m_LogicalOr());
  BasicBlock *Head = Branch.getParent();
  testFirst(Branch, First, IsOr, Branch.getSuccessor(!IsOr));
  Branch.setCondition(Second);
  splitCondition(*cast<BranchInst>(Head->getTerminator()), IsSecret);
  splitCondition(Branch, IsSecret);
}

bool threadCleanup(BasicBlock &Block) {
  Instruction &Last = *Block.getTerminator();
  auto *Test = dyn_cast<ICmpInst>(conditionOf(Block));
  auto *Way =
      dyn_cast<PHINode>(Test ? Test->getOperand(0) : conditionOf(Block));
  if (!Way || Way->getParent() != &Block ||
      !all_of(Way->incoming_values(), IsaPred<ConstantInt>) ||
      (Test &&
       !(Test->hasOneUse() && Test->getParent() == &Block &&
         isa<ConstantInt>(Test->getOperand(1)) && isa<BranchInst>(Last))) ||
      !all_of(predecessors(&Block),
              [](BasicBlock *From) {
                return isa<BranchInst>(From->getTerminator());
              }) ||
      is_contained(successors(&Block), &Block) ||
      !all_of(Block, [&](Instruction &I) {
        return isa<PHINode>(I) || &I == &Last || &I == Test ||
               I.isLifetimeStartOrEnd() || I.isDebugOrPseudoInst();
      }))
    return false;
  auto Successor = [&](BasicBlock *From) {
    auto *Known = cast<ConstantInt>(Way->getIncomingValueForBlock(From));
    if (auto *Switch = dyn_cast<SwitchInst>(&Last))
      return Switch->findCaseValue(Known)->getCaseSuccessor();
    return Last.getSuccessor(
        Test ? !ICmpInst::compare(
                   Known->getValue(),
                   cast<ConstantInt>(Test->getOperand(1))->getValue(),
                   Test->getPredicate())
             : Known->isZero());
  };
  MapVector<BasicBlock *, SmallSetVector<BasicBlock *, 2>> Ways;
  for (BasicBlock *From : predecessors(&Block))
    Ways[Successor(From)].insert(From);
  SmallVector<BasicBlock *> Copies;
  for (const auto &[To, From] : Ways) {
    BasicBlock *Copy = Copies.emplace_back(
        SplitBlockPredecessors(&Block, From.getArrayRef(), ".way"));
    Instruction *Onward = Copy->getTerminator();
    for (Instruction &I : Block)
      if (I.isLifetimeStartOrEnd())
        I.clone()->insertInto(Copy, Onward->getIterator());
    Onward->setSuccessor(0, To);
    Onward->copyMetadata(Last, LLVMContext::MD_loop);
    for (PHINode &Phi : To->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(&Block), Copy);
  }
  for (PHINode &Phi : Block.phis()) {
    SSAUpdater Later;
    Later.Initialize(Phi.getType(), Phi.getName());
    Later.AddAvailableValue(&Block, &Phi);
    for (BasicBlock *Copy : Copies)
      Later.AddAvailableValue(Copy, Phi.getIncomingValueForBlock(Copy));
    for (Use *U : to_vector(make_pointer_range(Phi.uses())))
      if (cast<Instruction>(U->getUser())->getParent() != &Block)
        Later.RewriteUse(*U);
  }
  DeleteDeadBlock(&Block);
  return true;
}

void splitSwitch(SwitchInst &Switch) {
  while (Switch.getNumCases()) {
    auto Case = Switch.case_begin();
    BasicBlock *To = Case->getCaseSuccessor();
    testFirst(Switch,
              IRBuilder<>(&Switch).CreateICmpEQ(Switch.getCondition(),
                                                Case->getCaseValue()),
              true, To);
    To->removePredecessor(Switch.getParent(), /*KeepOneInputPHIs=*/true);
    SwitchInstProfUpdateWrapper(Switch).removeCase(Case);
  }
  ReplaceInstWithInst(&Switch, BranchInst::Create(Switch.getDefaultDest()));
}

} // namespace modfold
