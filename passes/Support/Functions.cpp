#include "modfold/Support/Functions.h"
#include "modfold/Support/Options.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace modfold {

static constexpr StringLiteral ProcessorAttributes[] = {
    "target-cpu", "tune-cpu", "target-features"};

SmallVector<StringRef> featuresOf(const Function &F) {
  SmallVector<StringRef> Features;
  F.getFnAttribute("target-features")
      .getValueAsString()
      .split(Features, ',', -1, /*KeepEmpty=*/false);
  return Features;
}

bool hasFeature(const Function &F, StringRef Name) {
  bool Enabled = false;
  for (StringRef Feature : featuresOf(F))
    if (Feature.substr(1) == Name)
      Enabled = Feature.front() == '+';
  return Enabled;
}

bool mayUseIFMA(const Function &F) {
  return options().Vectorize && options().Lowering == LoweringMode::Auto &&
         hasFeature(F, "avx512ifma") &&
         !is_contained(featuresOf(F), "-evex512") &&
         !F.hasFnAttribute(Attribute::NoImplicitFloat) &&
         F.getDataLayout().isLegalInteger(64);
}

std::string processorOf(const Function &F) {
  std::string Processor;
  for (StringRef Name : ProcessorAttributes)
    Processor += ' ' + F.getFnAttribute(Name).getValueAsString().str();
  return Processor;
}

static void copyAttributes(const Function &From, Function &To,
                           ArrayRef<StringLiteral> Names) {
  for (StringRef Name : Names) {
    To.removeFnAttr(Name);
    if (From.hasFnAttribute(Name))
      To.addFnAttr(From.getFnAttribute(Name));
  }
}

void copyProcessor(const Function &From, Function &To) {
  copyAttributes(From, To, ProcessorAttributes);
}

Function *createPureHelper(Function &Caller, const Twine &Name, Type *Result,
                           ArrayRef<Type *> Parameters) {
  Function *Helper = Function::createWithDefaultAttr(
      FunctionType::get(Result, Parameters, /*isVarArg=*/false),
      GlobalValue::InternalLinkage, Caller.getAddressSpace(), Name,
      Caller.getParent());
  copyProcessor(Caller, *Helper);
  copyAttributes(Caller, *Helper,
                 {"use-soft-float", "frame-pointer", "probe-stack",
                  "branch-target-enforcement", "sign-return-address",
                  "sign-return-address-key"});
  for (Attribute::AttrKind Kind :
       {Attribute::NoRedZone, Attribute::NoImplicitFloat})
    if (Caller.hasFnAttribute(Kind))
      Helper->addFnAttr(Kind);
  Helper->addFnAttr(Attribute::NoInline);
  Helper->setDoesNotAccessMemory();
  Helper->setDoesNotThrow();
  Helper->setWillReturn();
  Helper->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Helper;
}

Function *createHelper(Function &Caller, const Twine &Name,
                       ArrayRef<Type *> Parameters) {
  Function *Helper = createPureHelper(
      Caller, Name, Type::getVoidTy(Caller.getContext()), Parameters);
  Helper->setMemoryEffects(MemoryEffects::argMemOnly());
  // The vectorisers only hurt carry chains, and this stops them.
  Helper->addFnAttr(Attribute::NoImplicitFloat);
  return Helper;
}

bool canCopy(const Function &F) {
  // Assembly may define a label, unless it is an empty barrier.
  auto IsUnique = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      return false;
    const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    return Call->cannotDuplicate() || (Assembly && Assembly->hasSideEffects() &&
                                       !Assembly->getAsmString().empty());
  };
  return !F.isDeclaration() && !F.isInterposable() && !F.isVarArg() &&
         !F.isPresplitCoroutine() && !F.hasFnAttribute(Attribute::Naked) &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)) &&
         none_of(instructions(F), IsUnique);
}

Function *internalCopy(Function &F) {
  ValueToValueMapTy Values;
  Function *Copy = CloneFunction(&F, Values);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(nullptr);
  return Copy;
}

} // namespace modfold
