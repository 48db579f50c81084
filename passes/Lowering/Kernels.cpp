#include "modfold/Lowering/Kernels.h"
#include "modfold/Lowering/Fallback.h"
#include "modfold/Lowering/Sink.h"
#include "modfold/Lowering/Words.h"
#include "modfold/Ring/Operations.h"
#include "modfold/Support/Diagnostics.h"
#include "modfold/Support/Functions.h"
#include "modfold/Support/Wide.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

using namespace llvm;

namespace modfold {

static std::string describe(const Kernel &K, const Target &T) {
  const KernelSpec &Spec = K.Spec;
  std::string Action = "multiplied";
  if (Spec.Method != Strategy::Plain)
    Action = (Spec.Quotient ? "divided by " : "reduced modulo ") +
             readable(Spec.Modulus) + (Spec.Quotient ? " with " : " by ") +
             strategyName(Spec.Method).str();
  return Action +
         describeLimbs((Spec.Modulus - 1).bits(), K.Code.LimbBits, T.name());
}

void KernelLibrary::prepare(CallInst &Call) {
  const Target &T = Target::of(*Call.getFunction());
  auto [Entry, IsNew] = Kernels.try_emplace({Call.getCalledFunction(), &T});
  Kernel &K = Entry->second;
  if (IsNew) {
    K.Spec = *kernelSpec(&Call);
    CompiledKernel Compiled = compileKernel(K.Spec, T);
    K.Flaw = check::checkKernel(K.Spec, Compiled.Plan, Compiled.Code);
    K.Code = std::move(Compiled.Code);
    K.Cost = K.Code.cost();
  }
  if (K.Flaw)
    return fallBack(Call, *K.Flaw, Report);
  if ((K.Spec.Method != Strategy::Plain || K.Spec.multiplies()) &&
      !Call.hasFnAttr(InnerStep))
    Report.applied(Call, "Lowered", describe(K, T));
}

const Kernel &KernelLibrary::kernel(const CallInst &Call) const {
  return Kernels.at(
      {Call.getCalledFunction(), &Target::of(*Call.getFunction())});
}

static Function *buildBody(const Kernel &K, CallInst &Call) {
  Function &Caller = *Call.getFunction();
  Type *Pointer =
      PointerType::get(Call.getContext(),
                       Call.getModule()->getDataLayout().getAllocaAddrSpace());
  // Assemblers and profilers prefer a name without punctuation.
  Function *F = createHelper(Caller, "modfold_" + strategyName(K.Spec.Method),
                             SmallVector<Type *>(Call.arg_size() + 1, Pointer));
  F->addParamAttr(0, Attribute::NoAlias);
  IRBuilder<> B(BasicBlock::Create(F->getContext(), "", F));
  WordBuilder W(B, Target::of(Caller));
  SmallVector<WordValues> Operands;
  for (auto [I, Operand] : enumerate(K.Code.Operands))
    Operands.push_back(W.load(F->getArg(I + 1), Operand.size()));
  WordValues Result = W.T.emit(B, K.Code, Operands);
  sinkLoads(*B.GetInsertBlock());
  Result.resize(W.count(widthOf(&Call)), W.Zero);
  W.store(F->getArg(0), Result);
  B.CreateRetVoid();
  return F;
}

Function *KernelLibrary::outlined(CallInst &Call) {
  const Kernel &K = kernel(Call);
  Function *&Body = Bodies[{&K, Call.getFunction()}];
  if (Body)
    return Body;
  Function *Fresh = buildBody(K, Call);
  SmallVector<Function *> &Similar = Distinct[StructuralHash(*Fresh)];
  for (Function *Known : Similar) {
    GlobalNumberState Globals;
    if (FunctionComparator(Known, Fresh, &Globals).compare() == 0) {
      Fresh->eraseFromParent();
      return Body = Known;
    }
  }
  return Body = Similar.emplace_back(Fresh);
}

} // namespace modfold
