#include "modfold/Dynamic/LargeKernels.h"
#include "modfold/Ring/Operations.h"
#include "modfold/Support/Wide.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold::dynamic {

static bool isTooLarge(const KernelSpec &Spec) {
  // A lazy residue is a little longer than its modulus.
  constexpr unsigned MaxFactorBits = MaxUnrolledBits + NarrowBits;
  bool Reduces = Spec.Method != Strategy::Plain;
  auto HasLargeFactor = [&](const Term &T) {
    bool IsProduct = T.Factors.size() == 2 ||
                     (!T.Factors.empty() && T.Coefficient.bits() > NarrowBits);
    if (!IsProduct && !Reduces)
      return false;
    unsigned Limit = IsProduct ? MaxFactorBits : 2 * MaxFactorBits;
    return T.Coefficient.bits() > Limit || any_of(T.Factors, [&](unsigned I) {
             return Spec.OperandMax[I].bits() > Limit;
           });
  };
  return (Reduces && Spec.Modulus.bits() > MaxUnrolledBits) ||
         any_of(Spec.Terms, HasLargeFactor);
}

/// The same kernel with no R and, unless it wraps, no negative coefficient.
static KernelSpec simplify(KernelSpec Spec) {
  if (Spec.Method == Strategy::Plain || Spec.Quotient)
    return Spec;
  for (Term &T : Spec.Terms) {
    if (T.OverR)
      T.Coefficient *=
          *inverseModulo(BigInt::powerOfTwo(Spec.RBits), Spec.Modulus);
    T.Coefficient = T.Coefficient % Spec.Modulus;
    T.OverR = false;
  }
  return Spec;
}

static unsigned sumBits(const KernelSpec &Spec) {
  if (Spec.Method == Strategy::Plain)
    return std::max(Spec.Modulus.trailingZeros(), 1U);
  BigInt Max = Spec.Modulus;
  for (const Term &T : Spec.Terms) {
    BigInt Product = T.Coefficient;
    for (unsigned Factor : T.Factors)
      Product *= Spec.OperandMax[Factor];
    Max += Product;
  }
  return Max.bits();
}

static Value *expand(CallInst &Call, const KernelSpec &Spec) {
  IRBuilder<> B(&Call);
  Type *Ty = B.getIntNTy(sumBits(Spec));
  Value *Sum = nullptr;
  for (const Term &T : Spec.Terms) {
    Value *Product = nullptr;
    auto MultiplyBy = [&](Value *Factor) {
      Product = Product ? B.CreateMul(Product, Factor) : Factor;
    };
    for (unsigned Factor : T.Factors)
      MultiplyBy(B.CreateZExtOrTrunc(Call.getArgOperand(Factor), Ty));
    if (T.Coefficient.abs() != 1 || !Product)
      MultiplyBy(constantOf(Ty, T.Coefficient.abs()));
    if (T.Coefficient.isNegative())
      Sum = B.CreateSub(Sum ? Sum : constantOf(Ty, 0), Product);
    else
      Sum = Sum ? B.CreateAdd(Sum, Product) : Product;
  }
  if (Spec.Method != Strategy::Plain)
    Sum = B.CreateBinOp(Spec.Quotient ? Instruction::UDiv : Instruction::URem,
                        Sum, constantOf(Ty, Spec.Modulus));
  return B.CreateZExtOrTrunc(Sum, Call.getType());
}

void expandLargeKernels(Module &M) {
  for (Function &F : make_early_inc_range(M)) {
    if (!F.isDeclaration() || F.use_empty())
      continue;
    std::optional<KernelSpec> Spec = kernelSpec(F.user_back());
    if (!Spec || !isTooLarge(*Spec))
      continue;
    KernelSpec Simple = simplify(*Spec);
    for (User *U : make_early_inc_range(F.users())) {
      auto &Call = cast<CallInst>(*U);
      Call.replaceAllUsesWith(expand(Call, Simple));
      Call.eraseFromParent();
    }
    F.eraseFromParent();
  }
}

} // namespace modfold::dynamic
