// modfold-harden: runs after LLVM's vectorisers. The back end may turn a scalar
// select into a branch, so in the functions that choose between field words
// each becomes a wide one, which is lowered without.
//
//   select i1 %c, i16 %a, i16 %b   =>   trunc (select i1 %c, i65 %a, i65 %b)
//
// In every function, it also puts barriers on the masks that the source wrote,
// and multiplies where the back end would divide by a constant.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Basics.h"
#include "modfold/Lower/Freezes.h"
#include "modfold/Lower/Lanes/Lanes.h"
#include "modfold/Lower/Lower.h"
#include "modfold/Lower/Reversals.h"
#include "modfold/Lower/Split.h"
#include "modfold/Lower/Words.h"
#include "modfold/Target/LaneMasks.h"
#include "modfold/Target/Respell.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-harden"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumHardened, "Choices of words made branch-free");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which choices are made branch-free");

static bool isWord(const Value *V) {
  return V->getType()->isIntegerTy() && widthOf(V) > 1 &&
         widthOf(V) <= NarrowBits;
}

/// The lowering's own carries must stay in the flags.
static bool isCarry(const Value *Bit) {
  const auto *Either = dyn_cast<BinaryOperator>(Bit);
  return isa<ExtractValueInst>(Bit) ||
         (Either && all_of(Either->operands(), IsaPred<ExtractValueInst>));
}

/// A choice of whole vectors always becomes a branch, and LLVM would make one
/// of a choice that is alike in all lanes.
static Value *blended(SelectInst &Select) {
  Value *Condition = Select.getCondition();
  if (Condition->getType()->isVectorTy())
    Condition = getSplatValue(Condition);
  if (!Condition)
    return nullptr;
  IRBuilder<> B(&Select);
  auto *Ty = cast<FixedVectorType>(Select.getType());
  Value *Mask = Target::of(*Select.getFunction()).mask(B, Condition);
  Mask = B.CreateVectorSplat(Ty->getNumElements(),
                             B.CreateSExtOrTrunc(Mask, Ty->getElementType()));
  Value *IfFalse = B.CreateFreeze(Select.getFalseValue());
  Value *Change = B.CreateXor(B.CreateFreeze(Select.getTrueValue()), IfFalse);
  return B.CreateXor(B.CreateAnd(Change, Mask), IfFalse);
}

/// An equal of \p I that chooses in a wide type, or null if it makes no choice.
static Value *widened(Instruction &I) {
  const Target &T = Target::of(*I.getFunction());
  IRBuilder<> B(&I);
  auto Wide = [&](unsigned Index, bool IsSigned = false) {
    return B.CreateIntCast(I.getOperand(Index), B.getIntNTy(NarrowBits + 1),
                           IsSigned);
  };
  auto Choose = [&](Value *Condition, Value *IfTrue, Value *IfFalse) {
    Type *Ty = B.getIntNTy(NarrowBits + 1);
    IfTrue = B.CreateZExt(IfTrue, Ty);
    return B.CreateTrunc(
        B.CreateSelect(Condition, IfTrue, B.CreateZExt(IfFalse, Ty)),
        I.getType());
  };
  if (isa<BinaryOperator>(I) && mayBranchOnShortWords(I)) {
    Value *Left = Wide(0, I.isArithmeticShift());
    return B.CreateTrunc(
        B.CreateBinOp(Instruction::BinaryOps(I.getOpcode()), Left, Wide(1)),
        I.getType());
  }
  if (isa<ICmpInst>(I) && mayBranchOnShortWords(I)) {
    bool IsSigned = cast<ICmpInst>(I).isSigned();
    Value *Left = Wide(0, IsSigned);
    return B.CreateICmp(cast<ICmpInst>(I).getPredicate(), Left,
                        Wide(1, IsSigned));
  }
  if (auto *Select = dyn_cast<SelectInst>(&I);
      Select && isa<FixedVectorType>(I.getType()) &&
      I.getType()->isIntOrIntVectorTy())
    return blended(*Select);
  if (isa<SelectInst>(I) && I.getType()->isIntegerTy(1)) {
    Value *IfFalse = B.CreateFreeze(I.getOperand(2));
    Value *Change = B.CreateXor(B.CreateFreeze(I.getOperand(1)), IfFalse);
    return B.CreateXor(B.CreateAnd(Change, I.getOperand(0)), IfFalse);
  }
  if (auto *Checked = dyn_cast<WithOverflowInst>(&I);
      Checked && isWord(Checked->getLHS())) {
    if (widthOf(Checked->getLHS()) > T.wordBits() ||
        (Checked->getBinaryOp() == Instruction::Mul && !T.multipliesPairs()))
      return expandIntrinsic(*Checked);
  }
  if (auto *Part = dyn_cast<ExtractValueInst>(&I);
      Part && isa<InsertValueInst>(I.getOperand(0)))
    return FindInsertedValue(I.getOperand(0), Part->getIndices());
  if (!isWord(&I) || !I.getNumOperands())
    return nullptr;
  Value *X = I.getOperand(0);
  if (isa<SelectInst>(I))
    return Choose(X, I.getOperand(1), I.getOperand(2));
  if (isa<ZExtInst, SExtInst>(I) && widthOf(X) == 1 && !isCarry(X))
    return B.CreateTrunc(Wide(0, isa<SExtInst>(I)), I.getType());
  // The lowering's own counts are of words that are not zero. The smallest
  // processors still call a routine for those.
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  bool IsCheap = (match(&I, m_CombineOr(m_Intrinsic<Intrinsic::fshl>(),
                                        m_Intrinsic<Intrinsic::fshr>())) &&
                  !mayBranchOnShortWords(I)) ||
                 (match(&I, m_Intrinsic<Intrinsic::ctlz>(m_Value(), m_One())) &&
                  T.multipliesPairs());
  return Call && !IsCheap && !Call->arg_empty() && isWord(X)
             ? expandIntrinsic(*Call)
             : nullptr;
}

/// A link or the back end may yet find a select in a mask that it can see.
static void hideVisibleMasks(Function &F) {
  const Target &T = Target::of(F);
  for (Instruction &I : instructions(F)) {
    if (I.getOpcode() != Instruction::And || !isWord(&I))
      continue;
    IRBuilder<> B(&I);
    for (Use &Mask : I.operands())
      if (!isa<Constant>(Mask) &&
          ComputeMaxSignificantBits(Mask, F.getDataLayout()) == 1)
        Mask = B.CreateSExtOrTrunc(
            T.opaque(B, B.CreateSExtOrTrunc(Mask, B.getIntNTy(T.wordBits()))),
            I.getType());
  }
}

/// InstCombine takes the casts off a choice between the bits of two floats.
static bool chooseBitsOfFloats(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Type *Ty = I.getType();
    if (!isa<SelectInst>(I) || !Ty->isFPOrFPVectorTy() || Ty->isScalableTy())
      continue;
    IRBuilder<> B(&I);
    Type *Bits = Ty->getWithNewType(B.getIntNTy(Ty->getScalarSizeInBits()));
    Value *IfTrue = B.CreateBitCast(I.getOperand(1), Bits);
    Value *Chosen = B.CreateSelect(I.getOperand(0), IfTrue,
                                   B.CreateBitCast(I.getOperand(2), Bits));
    I.replaceAllUsesWith(B.CreateBitCast(Chosen, Ty));
    I.eraseFromParent();
    Changed = true;
  }
  return Changed;
}

static bool widenChoices(Function &F) {
  // InstCombine widens a choice whose result is extended for a product.
  bool Changed = chooseBitsOfFloats(F) ||
                 any_of(instructionsOf<SelectInst>(F),
                        [](SelectInst *Select) { return isWide(Select); });
  // An intrinsic leaves a select, and a select may leave a comparison.
  auto RoundOf = [](Instruction &I) {
    return isa<CallInst>(I) ? 0 : isa<ICmpInst>(I) ? 2 : 1;
  };
  for (int Round : seq(3))
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Value *New = RoundOf(I) == Round ? widened(I) : nullptr;
          New && DebugCounter::shouldExecute(Counter)) {
        I.replaceAllUsesWith(New);
        I.eraseFromParent();
        ++NumHardened;
        Changed = true;
      }
  return Changed;
}

static Value *opaque(IRBuilderBase &B, Value *V) {
  WordBuilder W(B, Target::of(*B.GetInsertBlock()->getParent()));
  WordValues Words = W.split(V);
  for (Value *&Word : Words)
    Word = W.T.opaque(B, Word);
  return W.join(Words, widthOf(V));
}

/// A barrier on the mask itself costs no instruction. Only vectors need the
/// zero.
static void replaceHiddenZero(Instruction &Zero) {
  for (User *U : make_early_inc_range(Zero.users()))
    if (Value *Mask;
        match(U, m_c_Xor(m_Specific(&Zero), m_Value(Mask))) && Mask != &Zero) {
      IRBuilder<> B(cast<Instruction>(U));
      U->replaceAllUsesWith(opaque(B, Mask));
      cast<Instruction>(U)->eraseFromParent();
    }
  IRBuilder<> B(&Zero);
  if (!Zero.use_empty())
    Zero.replaceAllUsesWith(opaque(B, Constant::getNullValue(Zero.getType())));
  Zero.eraseFromParent();
}

static bool makesNumberOfTest(const Instruction &I) {
  return isa<ZExtInst, SelectInst>(I) && isWord(&I) &&
         isa<ICmpInst>(I.getOperand(0));
}

static bool harden(Function &F, FunctionAnalysisManager &FAM,
                   Diagnostics &Report, bool Chooses) {
  SmallVector<Instruction *> Zeros;
  for (Instruction &I : instructions(F))
    if (isHiddenZero(&I))
      Zeros.push_back(&I);
  for (Instruction *Zero : Zeros)
    replaceHiddenZero(*Zero);
  if (modeOf(F) != Mode::ConstantTime)
    return Chooses || !Zeros.empty();

  bool Divided = options().Repair && multiplyByReciprocals(F);
  // A 32-bit processor may branch for the comparison that a mask comes from.
  // At -O0 masks pass unseen through memory, so any such comparison counts.
  Chooses |= !isWordArithmetic(F) && Target::of(F).wordBits() < NarrowBits &&
             (!Zeros.empty() || (F.hasOptNone() && getsRepairs(F) &&
                                 any_of(instructions(F), makesNumberOfTest)));
  if (!Chooses || options().Lowering == LoweringMode::None)
    return (getsRepairs(F) &&
            keepChoicesOffMemory(F, FAM.getResult<TargetIRAnalysis>(F),
                                 /*HasField=*/false)) ||
           Chooses || Divided || !Zeros.empty();
  EliminateUnreachableBlocks(F);
  hideVisibleMasks(F);
  if (widenChoices(F)) {
    FAM.invalidate(F, PreservedAnalyses::none());
    KernelLibrary Library(Report);
    splitWideValues(F, Library, FAM);
  }
  for_each(F, freezeRoots);
  keepChoicesOffMemory(F, FAM.getResult<TargetIRAnalysis>(F),
                       /*HasField=*/true);
  return true;
}

PreservedAnalyses HardenPass::run(Module &M, ModuleAnalysisManager &AM) {
  bool Changed = false;
  FunctionAnalysisManager &FAM = functionAnalyses(M, AM);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    bool HasWords =
        F.getFnAttribute(WordArithmetic).getValueAsString() == Lowered;
    if (HasWords) {
      F.removeFnAttr(WordArithmetic);
      F.removeFnAttr(SkipsSLP);
      respellLanes(F);
      multiplyOutShortRemainders(F);
      roundLanesBetweenBlocks(F);
    }
    Changed |= harden(F, FAM, lasting<Diagnostics>(M, AM), HasWords);
    // Hardening would spell out the count of zeros that this brings.
    if (HasWords) {
      FAM.invalidate(F, PreservedAnalyses::none());
      countInReverse(F, FAM);
    }
  }
  eraseUnusedPseudoIntrinsics(M);
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace modfold
