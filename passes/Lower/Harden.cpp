// modfold-harden: runs after LLVM's vectorisers, in the functions that work on
// word-size moduli. The back end may turn a scalar select into a branch, so
// each becomes a wide one, which is lowered without.
//
//   select i1 %c, i16 %a, i16 %b   =>   trunc (select i1 %c, i65 %a, i65 %b)

#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Lower.h"
#include "modfold/Lower/Split.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

#define DEBUG_TYPE "modfold-harden"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumHardened, "Choices of words made branch-free");
DEBUG_COUNTER(Counter, DEBUG_TYPE, "Which choices are made branch-free");

static bool isWord(const Value *V) {
  return V->getType()->isIntegerTy() && widthOf(V) > 1 &&
         widthOf(V) <= NarrowBits;
}

/// Some processors branch even to compare, unless the result is for a branch.
static bool isRiskyComparison(const Instruction &I) {
  Triple Machine(I.getModule()->getTargetTriple());
  return isa<ICmpInst>(I) && isWord(I.getOperand(0)) && Machine.isArch32Bit() &&
         !all_of(I.users(), IsaPred<BranchInst>);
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
  if (isRiskyComparison(I)) {
    bool IsSigned = cast<ICmpInst>(I).isSigned();
    Value *Left = Wide(0, IsSigned);
    return B.CreateICmp(cast<ICmpInst>(I).getPredicate(), Left,
                        Wide(1, IsSigned));
  }
  if (auto *Select = dyn_cast<SelectInst>(&I);
      Select && isa<FixedVectorType>(I.getType()) &&
      I.getType()->isIntOrIntVectorTy())
    return blended(*Select);
  if (!isWord(&I) || !I.getNumOperands())
    return nullptr;
  Value *X = I.getOperand(0), *Zero = Constant::getNullValue(I.getType());
  if (isa<SelectInst>(I))
    return Choose(X, I.getOperand(1), I.getOperand(2));
  if (isa<ZExtInst, SExtInst>(I) && widthOf(X) == 1)
    return B.CreateTrunc(Wide(0, isa<SExtInst>(I)), I.getType());
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I))
    return Choose(B.CreateICmp(Extreme->getPredicate(), X, I.getOperand(1)), X,
                  I.getOperand(1));
  switch (isa<IntrinsicInst>(I) ? cast<IntrinsicInst>(I).getIntrinsicID() : 0) {
  case Intrinsic::abs: {
    Value *IsNegative = B.CreateIsNeg(X);
    return Choose(IsNegative, B.CreateNeg(X), X);
  }
  case Intrinsic::usub_sat: {
    Value *Borrows = B.CreateICmpULT(X, I.getOperand(1));
    return Choose(Borrows, Zero, B.CreateSub(X, I.getOperand(1)));
  }
  default:
    return nullptr;
  }
}

/// A link or the back end may yet find a select in a mask that it can see.
static void hideMasks(Function &F) {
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

static bool widenChoices(Function &F) {
  bool Changed = false;
  // A minimum leaves a comparison, which has its turn in the second round.
  for (bool Comparisons : {false, true})
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Value *New = isa<ICmpInst>(I) == Comparisons ? widened(I) : nullptr;
          New && DebugCounter::shouldExecute(Counter)) {
        I.replaceAllUsesWith(New);
        I.eraseFromParent();
        ++NumHardened;
        Changed = true;
      }
  return Changed;
}

PreservedAnalyses HardenPass::run(Module &M, ModuleAnalysisManager &AM) {
  bool Changed = false;
  for (Function &F : M) {
    if (F.getFnAttribute(WordArithmetic).getValueAsString() != AwaitsHardening)
      continue;
    Changed = true;
    F.removeFnAttr(WordArithmetic);
    if (modeOf(F) != Mode::ConstantTime ||
        options().Lowering == LoweringMode::None)
      continue;
    EliminateUnreachableBlocks(F);
    hideMasks(F);
    if (!widenChoices(F))
      continue;
    FunctionAnalysisManager &FAM = functionAnalyses(M, AM);
    FAM.invalidate(F, PreservedAnalyses::none());
    KernelLibrary Library(lasting<Diagnostics>(M, AM));
    splitWideValues(F, Library, FAM);
  }
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace modfold
