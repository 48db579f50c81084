#include "modfold/Dispatch.h"
#include "modfold/IR/Certificates.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Helpers.h"
#include "modfold/IR/Marks.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Pass.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Specialiser.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Prepare/Passes.h"
#include "modfold/Target/Tiers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;

namespace modfold {
namespace {

/// A function that is to choose between its versions.
struct Dispatcher {
  /// The lowest tier comes first, and is the function itself.
  SmallVector<std::pair<Tier, Function *>> Versions;
  GlobalValue::LinkageTypes Linkage;
};

} // namespace

static std::optional<StringRef> obstacleToVersions(const Function &F) {
  if (Triple(F.getParent()->getTargetTriple()).getArch() != Triple::x86_64)
    return "its target is not x86-64";
  for (StringRef Done :
       {ChoosesVersion, VersionFor, ProofAttribute, WiperAttribute})
    if (F.hasFnAttribute(Done))
      return "it was finished before the link";
  if (F.isInterposable())
    return "another definition may replace it";
  if (!canForward(F))
    return "it cannot be copied, or would notice a call before its own";
  if (dependsOnFeatures(F) || F.hasFnAttribute(Attribute::StrictFP))
    return "other features would change how it passes vectors or rounds";
  return std::nullopt;
}

/// The functions that lead to field arithmetic and are to choose a version. A
/// caller needs versions too, since it may yet take in the work of its callee.
static FunctionSet findEntries(Module &M, const FunctionSet &Copyable,
                               Diagnostics &Report) {
  FunctionSet Working, Entries;
  for (Function &F : functionsOf(M))
    if (F.hasFnAttribute(Dispatches) &&
        (hasWideArithmetic(F) || isWordArithmetic(F)))
      Working.insert(&F);
  for (unsigned Next = 0; Next < Working.size(); ++Next) {
    Function &F = *Working[Next];
    if (std::optional<StringRef> Why = obstacleToVersions(F)) {
      Report.missed(F.front().front(), "OneVersion",
                    sourceNameOf(F) + " gets no versions, since " + *Why);
      continue;
    }
    if (isCalledFromOutside(F))
      Entries.insert(&F);
    for (CallBase *Call : only<CallBase>(F.users()))
      if (Copyable.contains(Call->getFunction()))
        Working.insert(Call->getFunction());
      else if (!F.hasAvailableExternallyLinkage())
        Entries.insert(&F);
  }
  return Entries;
}

/// Until they are lowered the versions are external, so that each keeps its
/// signature and takes its arguments as the source does.
static SmallVector<Dispatcher> addVersions(const FunctionSet &Entries,
                                           const FunctionSet &Copyable) {
  Specialiser<Tier> Copies;
  SmallVector<std::pair<Function *, Tier>> Pending;
  DenseSet<const Function *> Raised;
  auto CopyFor = [&](Function &F, Tier T) {
    return Copies.copyFor(F, T, [&](Function &New, ValueToValueMapTy &) {
      New.setName(F.getName() + suffixOf(T));
      raise(New, T);
      Raised.insert(&F);
      Raised.insert(&New);
      Pending.emplace_back(&New, T);
    });
  };
  SmallVector<Dispatcher> All;
  for (Function *F : Entries) {
    Dispatcher Each{{{Tier::Baseline, F}}, F->getLinkage()};
    for (Tier T : drop_begin(Tiers))
      if (canRaise(*F, T))
        Each.Versions.emplace_back(T, CopyFor(*F, T));
    if (Each.Versions.size() > 1)
      All.push_back(Each);
  }
  while (!Pending.empty()) {
    auto [Caller, T] = Pending.pop_back_val();
    for (CallBase *Call : instructionsOf<CallBase>(*Caller)) {
      Function *Callee = Call->getCalledFunction();
      if (Copyable.contains(Callee) && canRaise(*Callee, T) &&
          (Callee->isDiscardableIfUnused() || Entries.contains(Callee)))
        Call->setCalledFunction(CopyFor(*Callee, T));
    }
  }
  auto LacksVersions = [&](const User *U) {
    return isa<CallBase>(U) &&
           !Raised.contains(cast<CallBase>(U)->getFunction());
  };
  for (Dispatcher &Each : All)
    for (Function *Version : make_second_range(Each.Versions))
      // Such a caller must not get a private copy of the baseline.
      Version->setLinkage(any_of(Version->users(), LacksVersions)
                              ? GlobalValue::WeakAnyLinkage
                              : GlobalValue::ExternalLinkage);
  return All;
}

/// LLVM's own vectoriser is still to come.
static bool mayYetBeWidened(Function &F, FunctionAnalysisManager &FAM) {
  auto WalksMemory = [](const Loop *L) {
    return L->getNumBlocks() == 1 &&
           any_of(*L->getHeader(), IsaPred<LoadInst, StoreInst>);
  };
  return isWordArithmetic(F) &&
         any_of(FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder(),
                WalksMemory);
}

/// Only speed depends on this, so the operations without their operands will
/// do.
static hash_code outlineOf(Function &Version, FunctionAnalysisManager &FAM) {
  FunctionSet Reached;
  Reached.insert(&Version);
  addCallees(Reached);
  hash_code Outline = 0;
  for (Function *F : Reached) {
    if (mayYetBeWidened(*F, FAM))
      Outline = hash_combine(Outline, featuresOf(*F).size());
    for (Instruction &I : instructions(*F)) {
      Outline = hash_combine(Outline, I.getOpcode(), I.getType());
      if (auto *Call = dyn_cast<CallBase>(&I))
        Outline = hash_combine(Outline, Call->getIntrinsicID(),
                               dyn_cast<InlineAsm>(Call->getCalledOperand()));
    }
  }
  return Outline;
}

/// Leaves the versions to their own function, so that a caller which loses some
/// of its own still reaches the best.
static void makePrivate(Dispatcher &D) {
  Function *F = D.Versions.front().second;
  F->setLinkage(D.Linkage);
  for (Function *Version : drop_begin(make_second_range(D.Versions))) {
    makeInternal(*Version);
    Version->replaceAllUsesWith(F);
  }
}

static void dropIdleVersions(Dispatcher &D, FunctionAnalysisManager &FAM) {
  auto AreAlike = [&](auto Lower, auto Higher) {
    return outlineOf(*Lower.second, FAM) == outlineOf(*Higher.second, FAM);
  };
  D.Versions.erase(unique(D.Versions, AreAlike), D.Versions.end());
}

/// A version works on the arguments that its function got in memory. If it had
/// copies, it would wipe only those.
static void shareArguments(Function &Version) {
  assert(Version.use_empty() && "no caller counts on a copy");
  Version.removeFnAttr(Attribute::Memory);
  for (Argument &Parameter : Version.args())
    Parameter.removeAttr(Attribute::ByVal);
}

static void writeChoice(Dispatcher &D, Helpers &Shared, Diagnostics &Report) {
  Function &F = *D.Versions.front().second;
  auto Names = map_range(make_first_range(drop_end(D.Versions)), nameOf);
  Report.verdict(F, sourceNameOf(F) + " has versions for " + join(Names, ", ") +
                        " and " + nameOf(D.Versions.back().first));
  D.Versions.front().second = moveBody(F, suffixOf(Tier::Baseline));
  F.removeFnAttr(WordArithmetic);
  // Addresses are no secret, wherever the choice may spill them.
  if (F.getReturnType()->isVoidTy() &&
      all_of(F.getFunctionType()->params(), std::mem_fn(&Type::isPointerTy)))
    F.removeFnAttr(WipesStack);
  F.addFnAttr(ChoosesVersion);

  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  Value *Running = emitRunningTier(B, Shared);
  for (auto [T, Version] : reverse(D.Versions)) {
    Version->addFnAttr(VersionFor, nameOf(T));
    Version->removeFnAttr(ContractAttribute);
    shareArguments(*Version);
    BasicBlock *Lower = nullptr;
    if (T != Tier::Baseline) {
      BasicBlock *Chosen = BasicBlock::Create(F.getContext(), "", &F);
      Lower = BasicBlock::Create(F.getContext(), "", &F);
      B.CreateCondBr(B.CreateICmpUGE(Running, B.getInt8(uint8_t(T))), Chosen,
                     Lower);
      B.SetInsertPoint(Chosen);
    }
    CallInst *Call = callWithOwnArguments(B, *Version);
    // The choice would have to make the frame of the largest.
    Call->setIsNoInline();
    returnResultOf(B, *Call);
    if (Lower)
      B.SetInsertPoint(Lower);
  }
  forgetMemoryEffects(F);
}

void lowerForEachTier(Module &M, ModuleAnalysisManager &AM,
                      void (*Lower)(Module &, ModuleAnalysisManager &)) {
  if (none_of(M, [](Function &F) { return F.hasFnAttribute(Dispatches); }))
    return Lower(M, AM);
  Diagnostics &Report = lasting<Diagnostics>(M, AM);
  // Inlining shows more arithmetic, and its leaks are repaired only once.
  releaseFields(M, AM);
  FunctionSet Copyable;
  for (Function &F : functionsOf(M))
    if (!obstacleToVersions(F))
      Copyable.insert(&F);
  FunctionSet Entries = findEntries(M, Copyable, Report);
  // A link must not make versions of these versions.
  for (Function &F : M)
    F.removeFnAttr(Dispatches);
  SmallVector<Dispatcher> All = addVersions(Entries, Copyable);
  freshAnalyses(M, AM);

  Lower(M, AM);

  FunctionAnalysisManager &FAM = freshAnalyses(M, AM);
  for_each(All, makePrivate);
  for (Dispatcher &Each : All)
    dropIdleVersions(Each, FAM);
  Helpers Shared;
  for (Dispatcher &Each : All)
    if (Each.Versions.size() > 1)
      writeChoice(Each, Shared, Report);
  freshAnalyses(M, AM);
  GlobalDCEPass().run(M, AM);
  freshAnalyses(M, AM);
}

} // namespace modfold
