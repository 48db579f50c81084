#include "modfold/Analysis/DataFlow.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Repair/Conditions.h"
#include "modfold/Prepare/Repair/Spellings.h"
#include "modfold/Prepare/Secrets/Repairs.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace modfold {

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
  auto IsSecret = [&](Value *V) { return Marks.isSecret(V); };
  SmallVector<Instruction *> Found;
  for (Instruction &I : instructions(F))
    visitSinks(I, [&](Value *V, Exposure Is) {
      if (!Marks.isSecret(V))
        return;
      const Loop *L = Loops.getLoopFor(I.getParent());
      if (isa<BranchInst>(I)   ? hasPublicPart(V, IsSecret)
          : isa<SwitchInst>(I) ? L && L->isLoopExiting(I.getParent())
          : Is == Exposure::Divisor
              ? Marks.isOfSource() && needsLongDivision(I, Marks)
              : Is == Exposure::Comparison && isa<CallInst>(I) &&
                    !Marks.isSecret(I.getOperand(2)))
        Found.push_back(&I);
    });
  // The marks know only the values that were there before.
  for (BranchInst *Branch : only<BranchInst>(Found))
    splitCondition(*Branch, IsSecret);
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
