// A run-time modulus is prepared, and its residues keep their form, within one
// function. So the helpers that divide by a value from their caller are
// inlined: by LLVM where it will, and otherwise here.

#include "modfold/Analysis/Reduction.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Prepare.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

/// In instructions, over all the calls of one function.
static constexpr uint64_t InliningBudget = 4000;
/// A signed residue takes two.
static constexpr unsigned MaxOperationRemainders = 2;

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

/// -fno-inline marks all functions alike, which says nothing of any one.
static bool isAllMarkedNoInline(const Module &M) {
  return all_of(M, [](const Function &F) {
    return F.isDeclaration() || F.hasFnAttribute(Attribute::NoInline) ||
           F.hasFnAttribute(Attribute::AlwaysInline);
  });
}

/// Under -fno-inline, lets through the helpers that spell a single operation on
/// wide values, which C has no operator for.
static void admitOperations(Module &M) {
  DenseMap<const Function *, unsigned> Remainders;
  for (Function *F : calleesFirst(M)) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
    FindFunctionBackedges(*F, BackEdges);
    unsigned Count = 0;
    auto IsAlike = [&](CallBase *Call) {
      return environmentOf(*Call->getFunction()) == environmentOf(*F);
    };
    bool IsOperation = F->isDiscardableIfUnused() && !F->hasOptNone() &&
                       BackEdges.empty() && touchesWideValues(*F) &&
                       !inspectsFrame(*F) &&
                       all_of(only<CallBase>(F->users()), IsAlike);
    for (Instruction &I : instructions(*F)) {
      Count += I.isIntDivRem();
      if (!isa<CallBase>(I) || isa<IntrinsicInst>(I))
        continue;
      auto Callee = Remainders.find(calleeOf(I));
      IsOperation &= Callee != Remainders.end();
      Count += IsOperation ? Callee->second : 0;
    }
    if (IsOperation && Count <= MaxOperationRemainders) {
      Remainders[F] = Count;
      F->removeFnAttr(Attribute::NoInline);
    }
  }
}

void requestInlining(Module &M) {
  if (isAllMarkedNoInline(M))
    admitOperations(M);
  DenseMap<Function *, uint64_t> Sizes;
  for (Function &F : functionsOf(M))
    requestInlining(F, Sizes);
}

static bool isInCycle(Instruction &I) {
  SmallVector<BasicBlock *> Next(successors(I.getParent()));
  return !Next.empty() &&
         isPotentiallyReachableFromMany(Next, I.getParent(), nullptr);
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

void tidyAfterInlining(Function &F, FunctionAnalysisManager &FAM) {
  for (BasicBlock &Block : make_early_inc_range(F))
    MergeBlockIntoPredecessor(&Block);
  FAM.invalidate(F, PreservedAnalyses::none());
  FunctionPassManager Passes;
  Passes.addPass(InstSimplifyPass());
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

bool isMovable(Function &F) {
  // A dynamic alloca would grow its caller's frame.
  return canCopy(F) && isInlineViable(F).isSuccess() && !inspectsFrame(F) &&
         all_of(instructionsOf<AllocaInst>(F),
                std::mem_fn(&AllocaInst::isStaticAlloca));
}

bool forceInline(CallBase &Call) {
  Function *Callee = bodyCalledBy(&Call);
  InlineFunctionInfo Info;
  return Callee && Callee != Call.getFunction() && isMovable(*Callee) &&
         !Call.isMustTailCall() &&
         environmentOf(*Callee) == environmentOf(*Call.getFunction()) &&
         InlineFunction(Call, Info, /*MergeAttributes=*/true).isSuccess();
}

bool isAccessor(Function &F) {
  // At -O0 each inlined copy keeps its own variables.
  constexpr unsigned MaxSize = 40, MaxVariableBytes = 256;
  return F.getInstructionCount() <= MaxSize &&
         all_of(instructionsOf<AllocaInst>(F), [](AllocaInst *Slot) {
           std::optional<TypeSize> Size =
               Slot->getAllocationSize(Slot->getDataLayout());
           return Size && Size->getKnownMinValue() <= MaxVariableBytes;
         });
}

bool inlineCalls(ArrayRef<CallBase *> Calls, FunctionAnalysisManager &FAM,
                 function_ref<void(CallBase &)> Notify) {
  if (Calls.empty() || !isMovable(*Calls.front()->getCalledFunction()))
    return false;
  Function &Callee = *Calls.front()->getCalledFunction();
  bool Changed = false;
  for (CallBase *Call : Calls) {
    if (!canInline(*Call, FAM))
      continue;
    if (Notify)
      Notify(*Call);
    if (isWordArithmetic(Callee))
      markAsWordArithmetic(*Call->getFunction());
    InlineFunctionInfo Info;
    Changed |=
        InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess();
  }
  if (Callee.use_empty() && Callee.hasLocalLinkage() && !Callee.hasComdat()) {
    FAM.clear(Callee, Callee.getName());
    Callee.eraseFromParent();
  }
  return Changed;
}

bool inlineModularHelpers(Module &M, FunctionAnalysisManager &FAM,
                          Diagnostics &Report) {
  SetVector<Function *> Grown;
  bool Changed = false;
  for (Function *F : calleesFirst(M)) {
    if (Grown.remove(F))
      tidyAfterInlining(*F, FAM);
    if (F->hasOptNone() || F->hasOptSize() || !preparesOften(*F, FAM))
      continue;
    // A function that has to stay is copied only into loops.
    SmallVector<CallBase *> Calls;
    for (CallBase *Call : callsOf(*F))
      if (calleeOf(*Call) == F && Call->getFunction() != F &&
          (isPrivate(*F) ||
           (modeOf(*Call->getFunction()) == modeOf(*F) && isInCycle(*Call))))
        Calls.push_back(Call);
    if (F->getInstructionCount() * (Calls.size() - isPrivate(*F)) >
        InliningBudget)
      continue;
    Changed |= inlineCalls(Calls, FAM, [&](CallBase &Call) {
      Report.applied(Call, "Inlined",
                     "inlined, so that its run-time modulus is prepared once");
      Grown.insert(Call.getFunction());
    });
  }
  for (Function *F : Grown)
    tidyAfterInlining(*F, FAM);
  return Changed;
}

} // namespace modfold
