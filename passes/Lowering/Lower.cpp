#include "modfold/Lowering/Lower.h"
#include "modfold/Lowering/Basics.h"
#include "modfold/Lowering/Expand.h"
#include "modfold/Lowering/Limbs.h"
#include "modfold/Lowering/Sink.h"
#include "modfold/Lowering/Split.h"
#include "modfold/Ring/Operations.h"
#include "modfold/Support/Diagnostics.h"
#include "modfold/Support/Wide.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

static unsigned operandBits(const Instruction &I) {
  if (!isa<BinaryOperator, ICmpInst, SelectInst, IntrinsicInst>(I))
    return 0;
  Type *Ty = I.getOperand(isa<SelectInst>(I))->getType();
  return Ty->isIntOrIntVectorTy() ? Ty->getScalarSizeInBits() : 0;
}

static void reportLeftovers(Function &F, Diagnostics &Report) {
  constexpr StringLiteral Division =
      "this wide division is left to LLVM, whose code is slow and not "
      "constant time";
  for (Instruction &I : instructions(F)) {
    unsigned Bits = operandBits(I);
    if (Bits > 2 * MaxOperandBits)
      Report.fallback(I, "these operands are wider than the limit of " +
                             Twine(MaxOperandBits) +
                             " bits, so their arithmetic is left to LLVM");
    else if (Bits > NarrowBits && I.isIntDivRem() && options().Strict)
      Report.fallback(I, Division);
    else if (Bits > NarrowBits && I.isIntDivRem())
      Report.missed(I, "DivisionLeft", Division);
  }
}

bool needsLowering(const Instruction &I) {
  if (I.getType()->isIntegerTy() && widthOf(&I) > NarrowBits)
    return isWide(&I);
  return any_of(I.operands(), isWide) || isKernel(&I);
}

static bool keepsValue(const Value *Cast) {
  const auto *Trunc = dyn_cast<TruncInst>(Cast);
  return Trunc ? Trunc->hasNoUnsignedWrap() : isa<ZExtInst>(Cast);
}

static void lowerFunction(Function &F, KernelLibrary &Library,
                          FunctionAnalysisManager &AM) {
  EliminateUnreachableBlocks(F);
  expandWideIntrinsics(F);
  convertProducts(F, nativeBits(Target::of(F)));
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isKernel(&I))
      continue;
    // A kernel takes any width, and the cast's source may be in a slot
    // already.
    for (Use &Operand : cast<CallInst>(I).args())
      while (keepsValue(Operand))
        Operand = cast<CastInst>(Operand)->getOperand(0);
    Library.prepare(cast<CallInst>(I));
  }
  spreadIntoLimbs(F);
  AM.invalidate(F, PreservedAnalyses::none());
  splitWideValues(F, Library, AM);
  for_each(F, sinkLoads);
  AM.invalidate(F, PreservedAnalyses::none());
}

/// In a Windows exception handler, LLVM takes a call that does not name its
/// funclet to be unreachable. This covers the helpers of every earlier step.
static void nameFunclets(Function &F) {
  if (F.isDeclaration() || !F.hasPersonalityFn() ||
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

static void lowerFunctions(Module &M, ModuleAnalysisManager &AM,
                           Diagnostics &Report) {
  SmallVector<Function *> Functions(make_pointer_range(M));
  auto &FAM = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  KernelLibrary Library(Report);
  for (Function *F : Functions)
    if (any_of(instructions(*F), needsLowering))
      lowerFunction(*F, Library, FAM);
  FAM.clear();
  eraseUnusedPseudoIntrinsics(M);
}

void lowerModule(Module &M, ModuleAnalysisManager &AM, Diagnostics &Report) {
  for (Function &F : M)
    reportLeftovers(F, Report);
  if (options().Lowering == LoweringMode::None)
    expandKernels(M);
  else
    lowerFunctions(M, AM, Report);
  for_each(M, nameFunclets);
}

} // namespace modfold
