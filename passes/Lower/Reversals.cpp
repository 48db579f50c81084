// Adding one flips the bits up to the lowest that is then set. In the reversed
// number, those are the highest.
//
//   r = bitreverse(i)    =>    r ^= top bit, copied into cttz(i + 1) more

#include "modfold/Lower/Reversals.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

static bool countsFromZero(Value *Counter, const Loop *L, ScalarEvolution &SE) {
  Type *Ty = Counter->getType();
  return SE.getSCEV(Counter) ==
         SE.getAddRecExpr(SE.getZero(Ty), SE.getOne(Ty), L, SCEV::FlagAnyWrap);
}

static void replace(Instruction &Reversal, const Loop &L) {
  IRBuilder<> B(L.getHeader(), L.getHeader()->begin());
  Type *Word = B.getInt64Ty();
  PHINode *Count = B.CreatePHI(Word, 2), *Reversed = B.CreatePHI(Word, 2);
  B.SetInsertPoint(L.getLoopLatch()->getTerminator());
  Value *Next = B.CreateAdd(Count, B.getInt64(1));
  Value *Flips =
      B.CreateAShr(B.getInt64(INT64_MIN),
                   B.CreateBinaryIntrinsic(Intrinsic::cttz, Next, B.getTrue()));
  Value *Flipped = B.CreateXor(Reversed, Flips);
  for (BasicBlock *From : predecessors(L.getHeader())) {
    Count->addIncoming(L.contains(From) ? Next : B.getInt64(0), From);
    Reversed->addIncoming(L.contains(From) ? Flipped : B.getInt64(0), From);
  }
  B.SetInsertPoint(&Reversal);
  Reversal.replaceAllUsesWith(B.CreateTrunc(
      B.CreateLShr(Reversed, 64 - widthOf(&Reversal)), Reversal.getType()));
  Reversal.eraseFromParent();
}

void countInReverse(Function &F, FunctionAnalysisManager &AM) {
  constexpr unsigned StepCost = 4;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!match(&I, m_BitReverse(m_Value())) || !I.getType()->isIntegerTy() ||
        isWide(&I) || !F.getDataLayout().isLegalInteger(64) ||
        AM.getResult<TargetIRAnalysis>(F).getInstructionCost(
            &I, TargetTransformInfo::TCK_RecipThroughput) <= StepCost)
      continue;
    const Loop *L = AM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent());
    if (L && L->getLoopLatch() &&
        countsFromZero(I.getOperand(0), L,
                       AM.getResult<ScalarEvolutionAnalysis>(F)))
      replace(I, *L);
  }
}

} // namespace modfold
