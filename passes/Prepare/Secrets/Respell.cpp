#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Repair/Spellings.h"
#include "modfold/Prepare/Secrets/Repairs.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static bool hasPublicPart(Value *Condition, const Secrets &Marks) {
  Value *First, *Second;
  return !Marks.isSecret(Condition) ||
         (match(Condition, m_LogicalOp(m_Value(First), m_Value(Second))) &&
          (hasPublicPart(First, Marks) || hasPublicPart(Second, Marks)));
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

/// A public test may be what keeps an access within bounds.
static void splitCondition(BranchInst &Branch, const Secrets &Marks) {
  Value *Whole = Branch.getCondition(), *First, *Second;
  if (!Marks.isSecret(Whole) || !hasPublicPart(Whole, Marks) ||
      !match(Whole, m_LogicalOp(m_Value(First), m_Value(Second))))
    return;
  bool IsOr = match(Whole, m_LogicalOr());
  BasicBlock *Head = Branch.getParent();
  testFirst(Branch, First, IsOr, Branch.getSuccessor(!IsOr));
  Branch.setCondition(Second);
  splitCondition(*cast<BranchInst>(Head->getTerminator()), Marks);
  splitCondition(Branch, Marks);
}

/// Clang leaves a scope through one block, which ends the lifetimes and then
/// switches on where control was going. All that merges there would seem to
/// depend on the way out, so each way gets its own copy.
static bool threadCleanup(BasicBlock &Block) {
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

/// The exit of a loop must be a branch of two ways.
static void splitSwitch(SwitchInst &Switch) {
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

static bool needsLongDivision(Instruction &Division, const Secrets &Marks) {
  return Division.getType()->isIntegerTy() &&
         any_of(Marks.contextsOf(*Division.getFunction()),
                [&](const Context *Each) {
                  Taint Divisor = Each->Values.lookup(Division.getOperand(1));
                  return Divisor.From &&
                         (!Divisor.IsFramed || isSignedDivision(Division));
                });
}

/// One bit at a time. The quotient takes the place of the dividend.
static Value *divide(Instruction &Division) {
  IRBuilder<> B(&Division);
  Value *X = B.CreateFreeze(Division.getOperand(0)),
        *D = Division.getOperand(1);
  Value *IsNegative = B.getFalse(), *Flips = B.getFalse();
  if (isSignedDivision(Division)) {
    IsNegative = B.CreateIsNeg(X);
    Flips = B.CreateXor(IsNegative, B.CreateIsNeg(D));
    D = negateIf(B, B.CreateIsNeg(D), D);
  }
  Type *Rest = B.getIntNTy(activeBits(D, Division.getDataLayout()) + 1);
  D = B.CreateZExtOrTrunc(D, Rest);
  unsigned Bits = widthOf(X);
  LoopState Last = emitCountedLoop(
      B, B.getInt32(Bits),
      {negateIf(B, IsNegative, X), ConstantInt::get(Rest, 0)},
      [&](Value *, const LoopState &State) {
        Value *Top =
            B.CreateZExtOrTrunc(B.CreateLShr(State[0], Bits - 1), Rest);
        Value *Longer = B.CreateOr(B.CreateShl(State[1], 1), Top);
        Value *Fits = B.CreateICmpUGE(Longer, D);
        return LoopState{B.CreateOr(B.CreateAdd(State[0], State[0]),
                                    B.CreateZExt(Fits, X->getType())),
                         B.CreateSelect(Fits, B.CreateSub(Longer, D), Longer)};
      });
  if (!isRemainder(Division))
    return negateIf(B, Flips, Last[0]);
  return negateIf(B, IsNegative, B.CreateZExtOrTrunc(Last[1], X->getType()));
}

/// The proof knows no instruction on vectors of unknown length.
static void avoidScalableVectors(Function &F, LoopInfo &Loops) {
  if (hasFeature(F, "zve32x"))
    F.addFnAttr(Attribute::NoImplicitFloat);
  if (hasFeature(F, "sve"))
    for (Loop *L : Loops.getLoopsInPreorder())
      addStringMetadataToLoop(L, "llvm.loop.vectorize.scalable.enable", 0);
}

bool respellSecrets(Function &F, const Secrets &Marks, Diagnostics &Report) {
  if (dropUnreachableDefaults(F))
    return true;
  DominatorTree DT(F);
  LoopInfo Loops(DT);
  avoidScalableVectors(F, Loops);
  for (BasicBlock &Block : F)
    if (const Loop *L = Loops.getLoopFor(&Block);
        L && L->isLoopExiting(&Block) && L->getHeader() != &Block &&
        conditionOf(Block) && Marks.isSecret(conditionOf(Block)) &&
        threadCleanup(Block))
      return true;
  SmallVector<Instruction *> Found;
  for (Instruction &I : instructions(F))
    visitSinks(I, [&](Value *V, Exposure Is) {
      if (!Marks.isSecret(V))
        return;
      const Loop *L = Loops.getLoopFor(I.getParent());
      if (isa<BranchInst>(I)   ? hasPublicPart(V, Marks)
          : isa<SwitchInst>(I) ? L && L->isLoopExiting(I.getParent())
          : Is == Exposure::Divisor
              ? Marks.isOfSource() && needsLongDivision(I, Marks)
              : Is == Exposure::Comparison && isa<CallInst>(I) &&
                    !Marks.isSecret(I.getOperand(2)))
        Found.push_back(&I);
    });
  // The marks know only the values that were there before.
  for (BranchInst *Branch : only<BranchInst>(Found))
    splitCondition(*Branch, Marks);
  for (Instruction *I : Found) {
    if (isa<BranchInst>(I))
      continue;
    if (auto *Switch = dyn_cast<SwitchInst>(I)) {
      splitSwitch(*Switch);
      continue;
    }
    if (I->isIntDivRem())
      Report.missed(*I, "SecretDivisor",
                    "this divisor is secret, so the division takes one bit at "
                    "a time; if it is odd and its length is no secret, set its "
                    "lowest and highest bits with | to get the quick code");
    I->replaceAllUsesWith(
        I->isIntDivRem() ? divide(*I) : compareAllBytes(*cast<CallBase>(I)));
    I->eraseFromParent();
  }
  return !Found.empty();
}

} // namespace modfold
