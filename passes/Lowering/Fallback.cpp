#include "modfold/Lowering/Fallback.h"
#include "modfold/Ring/Operations.h"
#include "modfold/Support/Diagnostics.h"
#include "modfold/Support/Wide.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace modfold {

static Value *evaluate(IRBuilderBase &B, KernelSpec Spec, Function &F) {
  const BigInt &M = Spec.Modulus;
  BigInt Max = M;
  for (Term &T : Spec.Terms) {
    if (T.OverR)
      T.Coefficient *= *inverseModulo(BigInt::powerOfTwo(Spec.RBits), M);
    if (!Spec.Quotient)
      T.Coefficient = T.Coefficient % M;
    BigInt Product = T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product *= Spec.OperandMax[Factor];
    Max += Product;
  }

  Type *Ty = B.getIntNTy(Max.bits());
  Value *Sum = constantOf(Ty, 0);
  for (const Term &T : Spec.Terms) {
    Value *Product = constantOf(Ty, T.Coefficient);
    for (unsigned Factor : T.Factors)
      Product = B.CreateMul(Product, B.CreateZExtOrTrunc(F.getArg(Factor), Ty));
    Sum = B.CreateAdd(Sum, Product);
  }
  return B.CreateBinOp(Spec.Quotient ? Instruction::UDiv : Instruction::URem,
                       Sum, constantOf(Ty, M));
}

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
  Body.CreateRet(
      Body.CreateZExtOrTrunc(evaluate(Body, Spec, *Plain), Call.getType()));

  Call.replaceAllUsesWith(IRBuilder<>(&Call).CreateCall(Plain, Operands));
  Call.eraseFromParent();
}

} // namespace modfold
