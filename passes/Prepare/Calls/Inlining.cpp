// A run-time modulus is prepared, and its residues keep their form, within one
// function. So the helpers that divide by a value from their caller are
// inlined: by LLVM where it will, and otherwise here.

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"

#include "llvm/ADT/SetVector.h"

#include "modfold/IR/Modes.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

/// In instructions, over all the calls of one function.
static constexpr uint64_t InliningBudget = 4000;

/// The size of \p F with its marked callees inlined, or zero if neither it nor
/// they divide by a variable.
static uint64_t requestInlining(Function &F,
                                DenseMap<Function *, uint64_t> &Sizes) {
  if (auto [It, IsNew] = Sizes.try_emplace(&F, 0); !IsNew)
    return It->second;
  bool Divides = false;
  uint64_t Size = F.getInstructionCount();
  for (Instruction &I : instructions(F)) {
    Divides |= I.isIntDivRem() && isWide(&I) && !isa<Constant>(I.getOperand(1));
    if (Function *Callee = calleeOf(I)) {
      uint64_t Inlined = requestInlining(*Callee, Sizes);
      Divides |= Inlined != 0;
      Size += Inlined;
    }
  }
  if (!Divides || !F.isDiscardableIfUnused() || F.hasMinSize() ||
      F.hasFnAttribute(Attribute::NoInline) ||
      Size * (F.getNumUses() - 1) > InliningBudget)
    return 0;
  // Unlike alwaysinline, this respects the callers' target features.
  F.addFnAttr("function-inline-cost", "0");
  return Sizes[&F] = Size;
}

void requestInlining(Module &M) {
  DenseMap<Function *, uint64_t> Sizes;
  for (Function &F : functionsOf(M))
    requestInlining(F, Sizes);
}

/// Whether \p F would prepare a modulus on each call, for work that no loop of
/// its own repeats.
static bool preparesOften(Function &F, FunctionAnalysisManager &FAM) {
  const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(F);
  bool Reduces = false;
  for (Instruction &I : instructions(F))
    if (Value *Modulus = modulusOf(&I); Modulus && !isa<Constant>(Modulus)) {
      if (Loops.getLoopFor(I.getParent()))
        return false;
      Reduces |= isa<Argument, LoadInst>(lowBitsOf(Modulus).Source);
    }
  return Reduces;
}

/// Brings the helpers' operands out of memory, and their moduli out of loops.
static void tidy(Function &F, FunctionAnalysisManager &FAM) {
  FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::PreserveCFG));
  Passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                 /*UseMemorySSA=*/true));
  Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Passes.run(F, FAM);
}

/// Asks LLVM's own rules, but for one: noinline is overruled where it cannot be
/// there to keep the callee in another environment.
static bool canInline(CallBase &Call, FunctionAnalysisManager &FAM) {
  Function &Caller = *Call.getFunction(), &Callee = *Call.getCalledFunction();
  if (environmentOf(Caller) != environmentOf(Callee))
    return false;
  AttributeList Kept = Callee.getAttributes();
  Callee.removeFnAttr(Attribute::NoInline);
  std::optional<InlineResult> Decision = getAttributeBasedInliningDecision(
      Call, &Callee, FAM.getResult<TargetIRAnalysis>(Callee),
      [&](Function &F) -> const TargetLibraryInfo & {
        return FAM.getResult<TargetLibraryAnalysis>(F);
      });
  Callee.setAttributes(Kept);
  return !Decision || Decision->isSuccess();
}

/// A dynamic alloca would grow its caller's frame.
static bool isMovable(Function &F) {
  return canCopy(F) && isInlineViable(F).isSuccess() && !inspectsFrame(F) &&
         none_of(instructions(F), [](Instruction &I) {
           return isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca();
         });
}

bool inlineModularHelpers(Module &M, FunctionAnalysisManager &FAM,
                          Diagnostics &Report) {
  SetVector<Function *> Grown;
  bool Changed = false;
  for (Function *F : calleesFirst(M)) {
    if (Grown.remove(F))
      tidy(*F, FAM);
    if (!isPrivate(*F) || F->hasOptNone() || F->hasOptSize() ||
        F->getInstructionCount() * (F->getNumUses() - 1) > InliningBudget ||
        !preparesOften(*F, FAM) || !isMovable(*F))
      continue;
    for (User *U : to_vector(F->users())) {
      auto &Call = cast<CallBase>(*U);
      Function &Caller = *Call.getFunction();
      if (!canInline(Call, FAM))
        continue;
      Report.applied(Call, "Inlined",
                     "inlined, so that its run-time modulus is prepared once");
      InlineFunctionInfo Info;
      if (InlineFunction(Call, Info, /*MergeAttributes=*/true).isSuccess()) {
        Grown.insert(&Caller);
        Changed = true;
      }
    }
    if (F->use_empty()) {
      FAM.clear(*F, F->getName());
      F->eraseFromParent();
    }
  }
  for (Function *F : Grown)
    tidy(*F, FAM);
  return Changed;
}

} // namespace modfold
