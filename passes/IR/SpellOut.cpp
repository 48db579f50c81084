#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Wide.h"

using namespace llvm;

namespace modfold {

Value *emitSum(IRBuilderBase &B, ArrayRef<Term> Terms,
               ArrayRef<Value *> Factors, Type *Ty) {
  Value *Sum = nullptr;
  for (const Term &T : Terms) {
    Value *Product = nullptr;
    auto Multiply = [&](Value *X) {
      Product = Product ? B.CreateMul(Product, X) : X;
    };
    for (unsigned Factor : T.Factors)
      Multiply(B.CreateZExtOrTrunc(Factors[Factor], Ty));
    if (!Product || T.Coefficient.abs() != 1)
      Multiply(constantOf(Ty, T.Coefficient.abs()));

    if (T.Coefficient.isNegative())
      Sum = Sum ? B.CreateSub(Sum, Product) : B.CreateNeg(Product);
    else
      Sum = Sum ? B.CreateAdd(Sum, Product) : Product;
  }
  return Sum ? Sum : constantOf(Ty, 0);
}

Value *spellOut(IRBuilderBase &B, KernelSpec Spec, ArrayRef<Value *> Operands,
                Type *Result) {
  const BigInt &M = Spec.Modulus;
  if (Spec.Method == Strategy::Plain && M != 1)
    return B.CreateZExtOrTrunc(
        emitSum(B, Spec.Terms, Operands, B.getIntNTy(M.trailingZeros())),
        Result);

  // With no R and no negative coefficient, the sum is an unsigned number.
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
  return B.CreateZExtOrTrunc(
      B.CreateBinOp(Spec.Quotient ? Instruction::UDiv : Instruction::URem,
                    emitSum(B, Spec.Terms, Operands, Ty), constantOf(Ty, M)),
      Result);
}

} // namespace modfold
