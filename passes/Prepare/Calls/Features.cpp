// Lets a `target` or `target_clones` attribute reach the helpers that do the
// arithmetic. Kernels follow the features of the function that they end up in,
// and a helper too large to inline would keep the baseline.
//
//   [[gnu::target("adx,bmi2")]] void f() { point_add(); }
//     ->  f calls a private copy of point_add, which has f's features
//
// The copy runs only when its caller does, just as inlined code would.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Processor.h"
#include "modfold/IR/Specialiser.h"
#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Calls/Calls.h"
#include "modfold/Target/Tiers.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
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

/// Every processor with vectors passes one of this many bits alike.
static constexpr unsigned BasicVectorBits = 128;

static bool hasVectorOver(const Type *Ty, unsigned Bits) {
  if (Ty->isVectorTy())
    return Ty->isScalableTy() || Ty->getPrimitiveSizeInBits() > Bits;
  return any_of(Ty->subtypes(),
                [&](const Type *Part) { return hasVectorOver(Part, Bits); });
}

bool dependsOnFeatures(const Function &F) {
  unsigned Bits = hasVectorRegisters(F) ? BasicVectorBits : 0;
  auto Depends = [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || isa<IntrinsicInst>(Call))
      return false;
    const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    if (!Assembly)
      return hasVectorOver(Call->getFunctionType(), Bits);
    FunctionType *Operands = Call->getFunctionType();
    return !Assembly->getAsmString().empty() &&
           (hasVectorOver(Operands, 0) ||
            any_of(Operands->subtypes(),
                   std::mem_fn(&Type::isFloatingPointTy)));
  };
  return hasVectorOver(F.getFunctionType(), Bits) ||
         any_of(instructions(F), Depends);
}

static constexpr StringLiteral ProcessorAttributes[] = {
    "target-cpu", "tune-cpu", "target-features"};

static void copyProcessor(const Function &From, Function &To) {
  if (hasFeature(From, "fma") && !hasFeature(To, "fma"))
    keepProductsApart(To);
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
    return modeOf(*F) == Mode::Off || dependsOnFeatures(*F);
  });
  Specialiser<Environment> Copies;
  // Copies join the end of the module, and have their own turn.
  for (Function &Caller : functionsOf(M))
    for (CallBase *Call : instructionsOf<CallBase>(Caller)) {
      Function *Callee = Call->getCalledFunction();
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
