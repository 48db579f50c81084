#include "modfold/Prepare/Calls/Features.h"
#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Specialiser.h"
#include "modfold/IR/Wide.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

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

static constexpr StringLiteral ProcessorAttributes[] = {
    "target-cpu", "tune-cpu", "target-features"};

static void copyProcessor(const Function &From, Function &To) {
  for (StringRef Name : ProcessorAttributes) {
    To.removeFnAttr(Name);
    if (From.hasFnAttribute(Name))
      To.addFnAttr(From.getFnAttribute(Name));
  }
}

void inheritFeatures(Module &M) {
  FunctionSet Arithmetic;
  for (Function &F : functionsOf(M))
    if (any_of(instructions(F),
               [](Instruction &I) { return I.isBinaryOp() && isWide(&I); }))
      Arithmetic.insert(&F);
  addCallers(Arithmetic);
  Arithmetic.remove_if([](const Function *F) {
    return modeOf(*F) == Mode::Off ||
           any_of(instructions(*F), dependsOnFeatures);
  });
  Specialiser<Environment> Copies;
  // Copies join the end of the module, and have their own turn.
  for (Function &Caller : functionsOf(M))
    for (Instruction &I : instructions(Caller)) {
      auto *Call = dyn_cast<CallBase>(&I);
      Function *Callee = Call ? Call->getCalledFunction() : nullptr;
      if (!Arithmetic.contains(Callee) || !hasMoreFeatures(Caller, *Callee))
        continue;
      if (Function *Copy =
              Copies.copyFor(*Callee, environmentOf(Caller),
                             [&](Function &New, ValueToValueMapTy &) {
                               copyProcessor(Caller, New);
                             }))
        Call->setCalledFunction(Copy);
    }
}

} // namespace modfold
