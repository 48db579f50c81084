#include "modfold/Lower/Fallback.h"
#include "modfold/IR/Diagnostics.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/SpellOut.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace modfold {

void fallBack(CallInst &Call, StringRef Flaw, Diagnostics &Report) {
  KernelSpec Spec = *kernelSpec(&Call);
  Report.fallback(Call, "the checker rejected a kernel, because " + Flaw +
                            "; LLVM's code takes its place, which is slow and "
                            "not constant time (kernel: " +
                            Spec.str() + ")");

  SmallVector<Value *> Operands(Call.args());
  SmallVector<Type *> Types(map_range(Operands, std::mem_fn(&Value::getType)));
  Function *Plain = Function::Create(
      FunctionType::get(Call.getType(), Types, /*isVarArg=*/false),
      GlobalValue::InternalLinkage, "modfold_fallback", Call.getModule());
  Plain->setDoesNotThrow();
  IRBuilder<> Body(BasicBlock::Create(Call.getContext(), "", Plain));
  Body.CreateRet(spellOut(
      Body, Spec, SmallVector<Value *>(make_pointer_range(Plain->args())),
      Call.getType()));

  Call.replaceAllUsesWith(IRBuilder<>(&Call).CreateCall(Plain, Operands));
  Call.eraseFromParent();
}

} // namespace modfold
