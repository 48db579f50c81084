#include "modfold/LinkTime.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Helpers.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
#include "modfold/Pipeline.h"
#include "modfold/Prepare/Capture.h"
#include "modfold/Prepare/Passes.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

/// Linking and ThinLTO's promotion add suffixes to this name.
static constexpr StringLiteral SwitchName = "linker_has_plugin";

/// Callers are copied too, since they own the memory that the analyses follow.
static FunctionSet functionsToCopy(Module &M) {
  FunctionSet Copied;
  for (Function &F : M)
    if (touchesWideValues(F) || isWordArithmetic(F) ||
        F.hasFnAttribute(WipesStack) || hasKernels(F))
      Copied.insert(&F);
  addCallers(Copied);
  return Copied;
}

static bool isEntry(const Function &F) {
  return !F.hasLocalLinkage() || F.hasAddressTaken();
}

/// In the copy, whatever both versions must share is external, so that the late
/// steps neither change nor delete it.
static std::unique_ptr<Module> copyOf(Module &M, const FunctionSet &Copied) {
  for (GlobalValue &G : M.global_values())
    if (!G.hasName())
      G.setName("anonymous");
  ValueToValueMapTy Map;
  // This also has the units that are there only to locate remarks.
  if (NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu"))
    for (MDNode *Unit : Units->operands())
      Map.MD()[Unit].reset(Unit);
  std::unique_ptr<Module> Copy = CloneModule(M, Map, [&](const GlobalValue *G) {
    if (const auto *Table = dyn_cast<GlobalVariable>(G))
      return Table->isConstant() && Table->hasLocalLinkage() &&
             Table->hasAtLeastLocalUnnamedAddr();
    return isa<Function>(G) &&
           Copied.contains(const_cast<Function *>(cast<Function>(G)));
  });
  // An ifunc is always cloned, though its resolver is not.
  for (GlobalIFunc &Indirect : make_early_inc_range(Copy->ifuncs())) {
    Function *Declared = Function::Create(
        FunctionType::get(Type::getVoidTy(M.getContext()), /*isVarArg=*/true),
        GlobalValue::ExternalLinkage, Indirect.getAddressSpace(), "",
        Copy.get());
    Declared->takeName(&Indirect);
    Indirect.replaceAllUsesWith(Declared);
    Indirect.eraseFromParent();
  }
  for (Function *F : Copied)
    if (isEntry(*F))
      cast<Function>(Map[F])->setLinkage(F->isInterposable()
                                             ? GlobalValue::WeakAnyLinkage
                                             : GlobalValue::ExternalLinkage);
  return Copy;
}

static void defineSwitch(Function &Switch) {
  Switch.removeFnAttr(Attribute::NoInline);
  Switch.addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> B(BasicBlock::Create(Switch.getContext(), "", &Switch));
  B.CreateRet(B.getFalse());
}

static void forwardToCopy(Function &F, Function &Copy, Helpers &Switches) {
  BasicBlock &Entry = F.getEntryBlock();
  // Allocas outside the entry block would count as dynamic.
  for (Instruction &I : make_early_inc_range(Entry))
    if (auto *Slot = dyn_cast<AllocaInst>(&I);
        Slot && Slot->isStaticAlloca() && Slot != &Entry.front())
      Slot->moveBefore(Entry, Entry.begin());
  BasicBlock *Source =
      Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca(), "source");
  BasicBlock *Forward = BasicBlock::Create(F.getContext(), "lowered", &F);
  Entry.getTerminator()->eraseFromParent();

  IRBuilder<> B(&Entry);
  if (DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(DILocation::get(F.getContext(), 0, 0, Scope));
  Function *Switch = Switches.get(
      F, SwitchName, FunctionType::get(B.getInt1Ty(), false), defineSwitch);
  B.CreateCondBr(B.CreateCall(Switch), Source, Forward);
  B.SetInsertPoint(Forward);
  returnResultOf(B, *callWithOwnArguments(B, Copy));
}

/// A nest of loops gains nothing by being inlined, and a link would price it by
/// its source, which is far shorter than its code in lanes.
static void keepNestApart(Function &F) {
  if (!isWordArithmetic(F) || F.hasFnAttribute(Attribute::AlwaysInline))
    return;
  DominatorTree DT(F);
  if (!all_of(LoopInfo(DT), std::mem_fn(&Loop::isInnermost)))
    F.addFnAttr(Attribute::NoInline);
}

static void moveTo(Module &M, GlobalObject &G) {
  if (const Comdat *Group = G.getComdat())
    G.setComdat(G.hasLocalLinkage() ? nullptr
                                    : M.getOrInsertComdat(Group->getName()));
  G.removeFromParent();
  if (auto *F = dyn_cast<Function>(&G))
    M.getFunctionList().push_back(F);
  else
    M.insertGlobalVariable(cast<GlobalVariable>(&G));
}

void addLoweredCopies(Module &M, ModuleAnalysisManager &AM) {
  // Inlining shows more word arithmetic, whose functions need copies too.
  releaseFields(M, AM, /*IsBeforeLink=*/true);
  for_each(functionsOf(M), capture);
  FunctionSet Copied = functionsToCopy(M);
  // A table of labels cannot be copied without its function.
  auto HasLabel = [](Function &F) {
    return any_of(F, std::mem_fn(&BasicBlock::hasAddressTaken));
  };
  if (any_of(M, HasLabel) ||
      !all_of(Copied, [](Function *F) { return canForward(*F); }))
    return runLatePasses(M, AM);
  std::unique_ptr<Module> Copy = copyOf(M, Copied);
  runLatePasses(*Copy, AM);
  AM.clear(*Copy, Copy->getName());

  Helpers Switches;
  SmallVector<GlobalObject *> Moved;
  for (GlobalValue &G : Copy->global_values()) {
    GlobalValue *Original = M.getNamedValue(G.getName());
    if (Original && !G.hasLocalLinkage()) {
      G.replaceAllUsesWith(Original);
      if (G.isDeclaration() || !isa<Function>(G))
        continue;
      makeInternal(cast<Function>(G));
      keepNestApart(*cast<Function>(Original));
      forwardToCopy(*cast<Function>(Original), cast<Function>(G), Switches);
    }
    if (Original)
      G.setName(G.getName() + ".lowered");
    Moved.push_back(cast<GlobalObject>(&G));
  }
  for (GlobalObject *G : Moved)
    moveTo(M, *G);
}

void defineKernels(Module &M) {
  for (Function &F : M) {
    if (!F.isDeclaration() || F.use_empty() || !isKernel(F.user_back()))
      continue;
    // LLVM neither inlines nor studies a body that the linker may replace.
    F.setLinkage(GlobalValue::LinkOnceAnyLinkage);
    F.setVisibility(GlobalValue::HiddenVisibility);
    if (Triple(M.getTargetTriple()).supportsCOMDAT())
      F.setComdat(M.getOrInsertComdat(F.getName()));
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
    B.CreateIntrinsic(B.getVoidTy(), Intrinsic::trap, {});
    B.CreateRet(PoisonValue::get(F.getReturnType()));
  }
}

bool chooseVersion(Module &M, Version Chosen) {
  for (Function &F : M)
    if (Chosen == Version::Source && isPseudoIntrinsic(F)) {
      F.deleteBody();
      F.setComdat(nullptr);
    }
  FunctionSet Entries;
  for (Function &Switch : M)
    if (Switch.getName().starts_with(("modfold_" + SwitchName).str()))
      for (User *U : make_early_inc_range(Switch.users()))
        if (auto *Call = dyn_cast<CallInst>(U)) {
          Entries.insert(Call->getFunction());
          Call->replaceAllUsesWith(
              ConstantInt::getBool(M.getContext(), Chosen == Version::Source));
          Call->eraseFromParent();
        }
  for (Function *F : Entries)
    removeUnreachableBlocks(*F);
  return !Entries.empty();
}

} // namespace modfold
