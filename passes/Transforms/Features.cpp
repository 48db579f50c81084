#include "modfold/Transforms/Features.h"
#include "modfold/Support/Wide.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include <map>

using namespace llvm;

namespace modfold {

static StringRef features(const Function &F) {
  return F.getFnAttribute("target-features").getValueAsString();
}

/// Whether \p Caller has more features, and none that \p Callee turns off.
static bool hasMoreFeatures(const Function &Caller, const Function &Callee) {
  if (features(Caller).size() <= features(Callee).size())
    return false;
  SmallVector<StringRef> Offered, Required;
  features(Caller).split(Offered, ',');
  features(Callee).split(Required, ',', -1, /*KeepEmpty=*/false);
  return all_of(Required, [&](StringRef Feature) {
    return is_contained(Offered, Feature);
  });
}

static bool canCopy(const Function &F) {
  // Features change how vectors are passed, and assembly may define labels.
  auto IsVector = [](const Value *V) { return V->getType()->isVectorTy(); };
  auto IsPinned = [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && (Call->isInlineAsm() || Call->cannotDuplicate() ||
                    IsVector(Call) || any_of(Call->args(), IsVector));
  };
  return !F.isDeclaration() && !F.isInterposable() &&
         !F.isPresplitCoroutine() && none_of(instructions(F), IsPinned) &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken));
}

/// The functions that have wide arithmetic, or lead to it by direct calls.
static SetVector<const Function *> findArithmetic(const Module &M) {
  SetVector<const Function *> Found;
  for (const Function &F : M)
    if (any_of(instructions(F), [](const Instruction &I) {
          return I.isBinaryOp() && isWide(&I);
        }))
      Found.insert(&F);
  for (unsigned I = 0; I < Found.size(); ++I)
    for (const User *U : Found[I]->users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        Found.insert(Call->getFunction());
  return Found;
}

static Function *copyFor(const Function &Caller, Function &Callee) {
  ValueToValueMapTy Values;
  Function *Copy = CloneFunction(&Callee, Values);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  for (StringRef Name : {"target-cpu", "tune-cpu", "target-features"}) {
    Copy->removeFnAttr(Name);
    if (Caller.hasFnAttribute(Name))
      Copy->addFnAttr(Caller.getFnAttribute(Name));
  }
  return Copy;
}

void inheritFeatures(Module &M) {
  SetVector<const Function *> Arithmetic = findArithmetic(M);
  std::map<std::pair<Function *, StringRef>, Function *> Copies;
  // Copies join the end of the module, and have their own turn.
  for (Function &Caller : M)
    for (Instruction &I : instructions(Caller)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Arithmetic.contains(Callee) || !hasMoreFeatures(Caller, *Callee))
        continue;
      auto [Copy, IsNew] = Copies.try_emplace({Callee, features(Caller)});
      if (IsNew && canCopy(*Callee))
        Copy->second = copyFor(Caller, *Callee);
      if (Copy->second)
        Call->setCalledFunction(Copy->second);
    }
}

} // namespace modfold
