#include "modfold/Pipeline/LinkTime.h"
#include "modfold/Pipeline/Pipeline.h"
#include "modfold/Support/Options.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

/// Linking and ThinLTO's promotion add suffixes to this name.
static constexpr StringLiteral SwitchName = "modfold_linker_has_plugin";

using FunctionSet = SetVector<Function *>;

static bool touchesWideValues(const Function &F) {
  auto IsWide = [](const Value *V) {
    return V->getType()->isIntOrIntVectorTy() &&
           V->getType()->getScalarSizeInBits() > NarrowBits;
  };
  return any_of(instructions(F), [&](const Instruction &I) {
    return IsWide(&I) || any_of(I.operands(), IsWide);
  });
}

/// Callers are copied too, since they own the memory that the analyses follow.
static FunctionSet functionsToCopy(Module &M) {
  FunctionSet Copied;
  for (Function &F : M)
    if (touchesWideValues(F))
      Copied.insert(&F);
  for (unsigned I = 0; I < Copied.size(); ++I)
    for (User *U : Copied[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Copied.insert(Call->getFunction());
  return Copied;
}

static bool canForwardToCopy(const Function *F) {
  return !F->isVarArg() && !F->isPresplitCoroutine() &&
         none_of(*F, std::mem_fn(&BasicBlock::hasAddressTaken));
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
  for (DICompileUnit *Unit : M.debug_compile_units())
    Map.MD()[Unit].reset(Unit);
  std::unique_ptr<Module> Copy = CloneModule(M, Map, [&](const GlobalValue *G) {
    if (const auto *Table = dyn_cast<GlobalVariable>(G))
      return Table->isConstant() && Table->hasLocalLinkage() &&
             Table->hasAtLeastLocalUnnamedAddr();
    return isa<Function>(G) &&
           Copied.contains(const_cast<Function *>(cast<Function>(G)));
  });
  for (Function *F : Copied)
    if (isEntry(*F))
      cast<Function>(Map[F])->setLinkage(F->isInterposable()
                                             ? GlobalValue::WeakAnyLinkage
                                             : GlobalValue::ExternalLinkage);
  return Copy;
}

static Function *createSwitch(Module &M) {
  IRBuilder<> B(M.getContext());
  Function *Switch =
      Function::Create(FunctionType::get(B.getInt1Ty(), /*isVarArg=*/false),
                       GlobalValue::InternalLinkage, SwitchName, M);
  Switch->addFnAttr(Attribute::AlwaysInline);
  Switch->setDoesNotAccessMemory();
  Switch->setDoesNotThrow();
  Switch->setWillReturn();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Switch));
  B.CreateRet(B.getFalse());
  return Switch;
}

static void forwardToCopy(Function &F, Function &Copy, Function &Switch) {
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
  B.CreateCondBr(B.CreateCall(&Switch), Source, Forward);
  B.SetInsertPoint(Forward);
  CallInst *Call =
      B.CreateCall(&Copy, SmallVector<Value *>(make_pointer_range(F.args())));
  Call->setCallingConv(Copy.getCallingConv());
  Call->setAttributes(Copy.getAttributes().removeFnAttributes(F.getContext()));
  B.Insert(ReturnInst::Create(F.getContext(),
                              Call->getType()->isVoidTy() ? nullptr : Call));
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
  FunctionSet Copied = functionsToCopy(M);
  if (!all_of(Copied, canForwardToCopy))
    return runLateSteps(M, AM);
  std::unique_ptr<Module> Copy = copyOf(M, Copied);
  runLateSteps(*Copy, AM);
  AM.clear(*Copy, Copy->getName());

  Function *Switch = createSwitch(M);
  SmallVector<GlobalObject *> Moved;
  for (GlobalValue &G : Copy->global_values()) {
    GlobalValue *Original = M.getNamedValue(G.getName());
    bool IsShared = Original && (!G.hasLocalLinkage() || isa<GlobalIFunc>(G));
    if (IsShared) {
      G.replaceAllUsesWith(Original);
      if (G.isDeclaration() || !isa<Function>(G))
        continue;
      G.setLinkage(GlobalValue::InternalLinkage);
      G.setDLLStorageClass(GlobalValue::DefaultStorageClass);
      forwardToCopy(*cast<Function>(Original), cast<Function>(G), *Switch);
    }
    if (Original)
      G.setName(G.getName() + ".lowered");
    Moved.push_back(cast<GlobalObject>(&G));
  }
  for (GlobalObject *G : Moved)
    moveTo(M, *G);
}

bool chooseVersion(Module &M, Version Chosen) {
  FunctionSet Entries;
  for (Function &Switch : M)
    if (Switch.getName().starts_with(SwitchName))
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
