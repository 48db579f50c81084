#include "modfold/Transforms/Features.h"
#include "modfold/Support/Functions.h"
#include "modfold/Support/Wide.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include <map>

using namespace llvm;

namespace modfold {

/// Whether \p Caller has more features, and none that \p Callee turns off.
static bool hasMoreFeatures(const Function &Caller, const Function &Callee) {
  SmallVector<StringRef> Offered = featuresOf(Caller),
                         Required = featuresOf(Callee);
  return Offered.size() > Required.size() &&
         all_of(Required, [&](StringRef Feature) {
           return is_contained(Offered, Feature);
         });
}

/// Features change how vectors are passed, and which registers assembly gets.
static bool dependsOnFeatures(const Instruction &I) {
  auto IsVector = [](const Value *V) { return V->getType()->isVectorTy(); };
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && (Call->isInlineAsm() || IsVector(Call) ||
                  any_of(Call->args(), IsVector));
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

void inheritFeatures(Module &M) {
  SetVector<const Function *> Arithmetic = findArithmetic(M);
  std::map<std::pair<Function *, std::string>, Function *> Copies;
  // Copies join the end of the module, and have their own turn.
  for (Function &Caller : M)
    for (Instruction &I : instructions(Caller)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Arithmetic.contains(Callee) || !hasMoreFeatures(Caller, *Callee))
        continue;
      auto [Copy, IsNew] = Copies.try_emplace({Callee, processorOf(Caller)});
      if (IsNew && canCopy(*Callee) &&
          none_of(instructions(*Callee), dependsOnFeatures)) {
        Copy->second = internalCopy(*Callee);
        copyProcessor(Caller, *Copy->second);
      }
      if (Copy->second)
        Call->setCalledFunction(Copy->second);
    }
}

} // namespace modfold
