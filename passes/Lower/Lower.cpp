#include "modfold/Lower/Lower.h"
#include "modfold/Check/Rewrite.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Signs.h"
#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Basics.h"
#include "modfold/Lower/Expand.h"
#include "modfold/Lower/Lanes/Lanes.h"
#include "modfold/Lower/Limbs.h"
#include "modfold/Lower/RunTime/Procedures.h"
#include "modfold/Lower/RunTime/PublicDivision.h"
#include "modfold/Lower/RunTime/Quotients.h"
#include "modfold/Lower/RunTime/Setup.h"
#include "modfold/Lower/RunTime/Sharing.h"
#include "modfold/Lower/RunTime/Sums.h"
#include "modfold/Lower/Sink.h"
#include "modfold/Lower/Split.h"
#include "modfold/Lower/Tables.h"
#include "modfold/Target/LaneMasks.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

#define DEBUG_TYPE "modfold-lower"

namespace modfold {

ALWAYS_ENABLED_STATISTIC(NumLowered, "Functions split into words");
ALWAYS_ENABLED_STATISTIC(NumDivided, "Sums left to long division");

static void reportLeftovers(Function &F, Diagnostics &Report) {
  constexpr StringLiteral Division =
      "this wide division is left to LLVM, whose code is slow and not "
      "constant time";
  for (Instruction &I : instructions(F)) {
    if (!I.isIntDivRem() || I.getType()->getScalarSizeInBits() <= NarrowBits ||
        isPublic(I))
      continue;
    if (options().Strict)
      Report.fallback(I, Division);
    else
      Report.missed(I, "DivisionLeft", Division);
  }
}

/// Points out what LLVM would do with an early exit, or with a table.
static void reportCosts(Function &F, FunctionAnalysisManager &AM,
                        Diagnostics &Report) {
  for (Instruction &I : instructions(F)) {
    auto Feedback = m_c_Xor(m_Shift(m_Value(), m_One()), m_ConstantInt());
    if (!isWide(&I))
      continue;
    if (match(&I, m_CombineOr(m_Intrinsic<Intrinsic::ctlz>(),
                              m_Intrinsic<Intrinsic::cttz>())))
      Report.costlyConstantTime(I, "this count reads every word");
    else if (isa<SelectInst>(I) &&
             (match(I.getOperand(1), Feedback) ||
              match(I.getOperand(2), Feedback)) &&
             AM.getResult<LoopAnalysis>(F).getLoopFor(I.getParent()))
      Report.costlyConstantTime(I, "this loop takes one bit at a time");
  }
}

bool isPartOfWord(const Value *V) {
  return V->getType()->isIntegerTy() && widthOf(V) < NarrowBits &&
         !isPowerOf2_32(widthOf(V));
}

bool needsLowering(const Instruction &I) {
  if (isKernel(&I) || Procedure::of(&I))
    return true;
  // A kernel's word has its leading zeros already. LLVM would clear them again.
  if (isa<ZExtInst>(I) && isKernel(I.getOperand(0)) &&
      widthOf(&I) <= NarrowBits)
    return true;
  if (isa<PHINode, ZExtInst>(I) && any_of(I.operands(), isPartOfWord) &&
      isWordArithmetic(*I.getFunction()))
    return true;
  if (I.getType()->isIntegerTy() && widthOf(&I) > NarrowBits)
    return isWide(&I);
  return any_of(I.operands(), isWide);
}

static bool keepsValue(const Value *Cast) {
  const auto *Trunc = dyn_cast<TruncInst>(Cast);
  return Trunc ? Trunc->hasNoUnsignedWrap() : isa<ZExtInst>(Cast);
}

static void lowerFunction(Function &F, KernelLibrary &Library,
                          FunctionAnalysisManager &AM, Diagnostics &Report) {
  if (modeOf(F) == Mode::ConstantTime) {
    checkConstantTime(F, Report);
    reportCosts(F, AM, Report);
    expandWideIntrinsics(F);
  }
  lookUpBytes(F);
  convertProducts(F, nativeBits(Target::of(F)));
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isKernel(&I) && !Procedure::of(&I))
      continue;
    // These take any width, and the cast's source may be in a slot
    // already.
    for (Use &Operand : cast<CallInst>(I).args())
      while (keepsValue(Operand))
        Operand = cast<CastInst>(Operand)->getOperand(0);
    if (isKernel(&I))
      Library.prepare(cast<CallInst>(I));
  }
  spreadIntoLimbs(F);
  AM.invalidate(F, PreservedAnalyses::none());
  splitWideValues(F, Library, AM);
  assert(
      none_of(instructions(F), [](Instruction &I) { return isKernel(&I); }) &&
      "splitting leaves no ring operation");
  for_each(F, sinkLoads);
  AM.invalidate(F, PreservedAnalyses::none());
}

/// In a Windows exception handler, LLVM takes a call that does not name its
/// funclet to be unreachable. This covers the helpers of every earlier step.
static void nameFunclets(Function &F) {
  if (!F.hasPersonalityFn() ||
      !isScopedEHPersonality(classifyEHPersonality(F.getPersonalityFn())))
    return;
  DenseMap<BasicBlock *, ColorVector> Funclets = colorEHFunclets(F);
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    const ColorVector &Entries = Funclets[I.getParent()];
    if (!Call || isa<IntrinsicInst>(Call) || Entries.size() != 1 ||
        Call->getOperandBundle(LLVMContext::OB_funclet))
      continue;
    if (auto *Pad =
            dyn_cast<FuncletPadInst>(Entries.front()->getFirstNonPHIIt()))
      ReplaceInstWithInst(
          Call, CallBase::addOperandBundle(Call, LLVMContext::OB_funclet,
                                           OperandBundleDef("funclet", Pad)));
  }
}

static bool isTooLarge(const KernelSpec &Spec) {
  // A lazy residue is a little longer than its modulus.
  constexpr unsigned MaxFactorBits = MaxUnrolledBits + NarrowBits;
  if (Spec.isBinary() || Spec.isRunTime())
    return false;
  bool Reduces = Spec.Method != Strategy::Plain;
  auto HasLargeFactor = [&](const Term &T) {
    bool IsProduct = T.Factors.size() == 2 ||
                     (!T.Factors.empty() && T.Coefficient.bits() > NarrowBits);
    if (!IsProduct && !Reduces)
      return false;
    unsigned Limit = IsProduct ? MaxFactorBits : 2 * MaxFactorBits;
    return T.Coefficient.bits() > Limit || any_of(T.Factors, [&](unsigned I) {
             return Spec.OperandMax[I].bits() > Limit;
           });
  };
  return (Reduces && Spec.Modulus.bits() > MaxUnrolledBits) ||
         any_of(Spec.Terms, HasLargeFactor);
}

/// The planner may find a run-time modulus cheaper to divide by, and a sum may
/// be too long for a kernel. Any other sum should have had a plan.
static void reportDivided(const Instruction &Sum, Diagnostics &Report) {
  constexpr StringLiteral Outcome =
      ", so it becomes products and a long division, which the checker does "
      "not prove";
  const RingOp &Op = *ringOp(&Sum);
  if (Op.Planned)
    Report.missed(Sum, "Unproved",
                  "this sum is too long for a kernel" + Outcome);
  else if (Op.ModulusBits && !Op.Method)
    Report.noticed(Sum, "Unproved",
                   "this sum does not repay Montgomery form" + Outcome);
  else
    Report.fallback(Sum, "this sum has no plan" + Outcome);
}

/// The value of an entry or an exit. A signed word gets its bias in a word,
/// since lanes have no longer sums.
static Value *withBias(IRBuilderBase &B, Instruction &I) {
  const RingOp &Op = *ringOp(&I);
  Value *X = I.getOperand(0);
  if (Op.Bias.isZero())
    return X;
  Type *Ty = I.getType();
  if (auto *Extension = dyn_cast<SExtInst>(X);
      Extension && widthOf(X) == widthOf(&I) &&
      Op.Result.Max.bits() <= NarrowBits) {
    Ty = B.getIntNTy(std::min<unsigned>(
        widthOf(&I), PowerOf2Ceil(std::max(Op.Result.Max.bits(), 8U))));
    X = B.CreateSExtOrTrunc(Extension->getOperand(0), Ty);
  }
  return B.CreateAdd(B.CreateZExtOrTrunc(X, Ty), constantOf(Ty, Op.Bias));
}

/// Leaves no ring operation but kernels. Without a \p Library, they are neither
/// too large nor checked.
static bool leaveOnlyKernels(Module &M, ModuleAnalysisManager &AM,
                             KernelLibrary *Library) {
  if (!check::verifyRingOps(M, AM))
    return false;
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  KernelLibrary ForLanes(Report);
  for (Function &F : functionsOf(M))
    lowerLanes(F, ForLanes);
  for (Function &F : functionsOf(M)) {
    for (Instruction *I : to_vector(make_pointer_range(
             make_filter_range(instructions(F), isSignedWordDivision))))
      if (Target::of(F).wordBits() == 64)
        replaceSignedDivision(
            *I, narrowDivision(*I, dividesHalfWord(*I) ? 32 : 64));
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      const RingOp *Op = ringOp(&I);
      if (Op && Op->Is != RingOp::Sum) {
        IRBuilder<> B(&I);
        I.replaceAllUsesWith(B.CreateZExtOrTrunc(withBias(B, I), I.getType()));
        I.eraseFromParent();
      } else if (Op && Op->Method == Strategy::Division) {
        spellOut(cast<CallInst>(I));
      } else if (Op && (!Op->Planned || (Library && isKernel(&I) &&
                                         isTooLarge(*kernelSpec(&I))))) {
        ++NumDivided;
        reportDivided(I, Report);
        spellOut(cast<CallInst>(I));
      }
    }
    bindSums(F, /*KeepsWide=*/!Library, Report);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Library && isKernel(&I))
        Library->prepare(cast<CallInst>(I));
  }
  AM.invalidate(M, PreservedAnalyses::none());
  return true;
}

PreservedAnalyses ExpandPass::run(Module &M, ModuleAnalysisManager &AM) {
  if (!leaveOnlyKernels(M, AM, nullptr))
    return PreservedAnalyses::all();
  placeSetup(M, functionAnalyses(M, AM));
  expandKernels(M, lasting<Diagnostics>(M, AM));
  for_each(functionsOf(M), nameFunclets);
  eraseUnusedPseudoIntrinsics(M);
  return PreservedAnalyses::none();
}

static bool isMostlyKernels(Function &F) {
  constexpr unsigned LeastKernels = 64, InstructionsForEach = 8;
  size_t Kernels = count_if(make_pointer_range(instructions(F)), isKernel);
  return Kernels >= LeastKernels &&
         F.getInstructionCount() <= InstructionsForEach * Kernels;
}

PreservedAnalyses LowerPass::run(Module &M, ModuleAnalysisManager &AM) {
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  KernelLibrary Library(Report);
  bool Splits = options().Lowering != LoweringMode::None;
  if (!Splits) {
    ExpandPass().run(M, AM);
  } else {
    if (!leaveOnlyKernels(M, AM, &Library))
      return PreservedAnalyses::all();
    for (Function &F : functionsOf(M)) {
      addEarlyExits(F);
      callProcedures(F, Report);
    }
    placeSetup(M, functionAnalyses(M, AM));
  }

  for (Function *F : to_vector(make_pointer_range(functionsOf(M)))) {
    reportLeftovers(*F, Report);
    if (Splits && any_of(instructions(*F), [](Instruction &I) {
          return needsLowering(I) || isNarrowedDivision(I);
        })) {
      ++NumLowered;
      LLVM_DEBUG(dbgs() << "Lowering " << F->getName() << " for "
                        << Target::of(*F).name() << "\n");
      EliminateUnreachableBlocks(*F);
      functionAnalyses(M, AM).invalidate(*F, PreservedAnalyses::none());
      if (isWordArithmetic(*F) && isMostlyKernels(*F))
        F->addFnAttr(SkipsSLP);
      Widen(*F, Library, functionAnalyses(M, AM));
      lowerFunction(*F, Library, functionAnalyses(M, AM), Report);
      if (isWordArithmetic(*F))
        pinConditionalLoads(*F, functionAnalyses(M, AM));
    }
    nameFunclets(*F);
    for (StringRef Work : {WordArithmetic, WipesStack})
      if (F->hasFnAttribute(Work))
        F->addFnAttr(Work, Lowered);
  }
  functionAnalyses(M, AM).clear();
  eraseUnusedPseudoIntrinsics(M);
  return PreservedAnalyses::none();
}

} // namespace modfold
