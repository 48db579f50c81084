#include "modfold/IR/SpellOut.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Operations.h"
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

/// A type for \p Max. Only in a wide one are divisions and selects made
/// constant time.
static Type *wideType(IRBuilderBase &B, const BigInt &Max) {
  return B.getIntNTy(std::max(Max.bits(), NarrowBits + 1));
}

static BigInt maxOf(const Term &T, ArrayRef<BigInt> OperandMax) {
  BigInt Max = T.Coefficient.abs();
  for (unsigned Factor : T.Factors)
    Max *= OperandMax[Factor];
  return Max;
}

static Value *divideByConstant(IRBuilderBase &B, KernelSpec Spec,
                               ArrayRef<Value *> Operands) {
  const BigInt &M = Spec.Modulus;
  if (Spec.Method == Strategy::Plain && M != 1)
    return emitSum(B, Spec.Terms, Operands, B.getIntNTy(M.trailingZeros()));

  // With no R and no negative coefficient, the sum is an unsigned number.
  BigInt Max = M,
         InverseOfR = *inverseModulo(BigInt::powerOfTwo(Spec.RBits), M);
  for (Term &T : Spec.Terms) {
    if (!Spec.Quotient)
      T.Coefficient = T.Coefficient * (T.OverR ? InverseOfR : 1) % M;
    Max += maxOf(T, Spec.OperandMax);
  }
  Type *Ty = wideType(B, Max);
  return B.CreateBinOp(Spec.Quotient ? Instruction::UDiv : Instruction::URem,
                       emitSum(B, Spec.Terms, Operands, Ty), constantOf(Ty, M));
}

namespace {

/// A sum with a run-time modulus, which is divided only where it must be.
class RunTimeSum {
public:
  RunTimeSum(IRBuilderBase &B, CallInst &Call)
      : B(B), Op(*ringOp(&Call)), M(ringModulus(Call)), Operands(Call.args()),
        Max(Op.kernel().OperandMax), IsPublic(isPublic(Call)) {
    Max.resize(Operands.size());
  }
  Value *emit();

private:
  Value *remainder(ArrayRef<Term> Terms);
  Value *addOrSubtract(Value *Total, Value *X, bool Subtracts);
  void shorten(const Term &T);
  Term divideByR(const Term &T);

  IRBuilderBase &B;
  const RingOp &Op;
  Value *M;
  SmallVector<Value *> Operands;
  SmallVector<BigInt, 2> Max;
  bool IsPublic;
};

} // namespace

Value *RunTimeSum::remainder(ArrayRef<Term> Terms) {
  BigInt Total;
  for (const Term &T : Terms)
    Total += maxOf(T, Max);
  Type *Ty = wideType(B, std::max(Total, Op.least().Max));
  Value *Dividend = emitSum(B, Terms, Operands, Ty);
  Value *Rest = B.CreateURem(Dividend, B.CreateZExt(M, Ty));
  if (IsPublic && isa<Instruction>(Rest))
    markPublic(*cast<Instruction>(Rest));
  return B.CreateTrunc(Rest, M->getType());
}

Value *RunTimeSum::addOrSubtract(Value *Total, Value *X, bool Subtracts) {
  Type *Ty = wideType(B, Op.least().Max * 2);
  Value *Modulus = B.CreateZExt(M, Ty);
  X = B.CreateZExtOrTrunc(X, Ty);
  Value *Other = Subtracts ? X : B.CreateSub(Modulus, X);
  Total = B.CreateZExt(Total, Ty);
  Value *Difference = B.CreateSub(Total, Other);
  Value *Borrows = B.CreateICmpULT(Total, Other);
  return B.CreateTrunc(
      B.CreateSelect(Borrows, B.CreateAdd(Difference, Modulus), Difference),
      M->getType());
}

/// The source may have reduced these factors before it multiplied them.
void RunTimeSum::shorten(const Term &T) {
  for (unsigned Factor : T.Factors)
    if (maxOf(T, Max).bits() > 2 * std::max(Op.ModulusBits, NarrowBits) &&
        Max[Factor].bits() > Op.ModulusBits &&
        (T.Factors.size() == 2 || T.Coefficient.abs() != 1)) {
      Operands[Factor] = remainder(Term{1, {Factor}});
      Max[Factor] = Op.least().Max;
    }
}

/// Adds the multiple of the modulus that lets R divide \p T.
Term RunTimeSum::divideByR(const Term &T) {
  Type *Ty = wideType(B, maxOf(T, Max) + BigInt::ones(2 * Op.RBits));
  Value *Odd = B.CreateZExt(M, Ty), *Inverse = Odd;
  for (unsigned Correct = 3; Correct < Op.RBits; Correct *= 2)
    Inverse = B.CreateMul(
        Inverse, B.CreateSub(constantOf(Ty, 2), B.CreateMul(Odd, Inverse)));
  Value *X = emitSum(B, Term{1, T.Factors}, Operands, Ty);
  Value *Digits = B.CreateAnd(B.CreateNeg(B.CreateMul(X, Inverse)),
                              constantOf(Ty, BigInt::ones(Op.RBits)));
  Operands.push_back(
      B.CreateLShr(B.CreateAdd(X, B.CreateMul(Digits, Odd)), Op.RBits));
  Max.push_back(BigInt::ones(widthOf(X) - Op.RBits));
  return {T.Coefficient, {unsigned(Max.size() - 1)}};
}

Value *RunTimeSum::emit() {
  constexpr int64_t MaxAdditions = 4;
  if (Op.Quotient) {
    Type *Ty = wideType(B, maxOf(Op.Terms[0], Max));
    return B.CreateUDiv(emitSum(B, Op.Terms, Operands, Ty),
                        B.CreateZExt(M, Ty));
  }
  SmallVector<Term> Residues, Long[2];
  for (const Term &Given : Op.Terms) {
    Term T = Given.OverR ? divideByR(Given) : Given;
    shorten(T);
    if (!Op.Planned && T.Factors.size() == 1 &&
        T.Coefficient.abs() <= MaxAdditions &&
        Op.Operands[T.Factors[0]].Is != Role::Number)
      Residues.push_back(T);
    else
      Long[T.Coefficient.isNegative()].push_back(
          {T.Coefficient.abs(), T.Factors});
  }

  Value *Zero = Constant::getNullValue(M->getType());
  Value *Total = Long[0].empty() ? Zero : remainder(Long[0]);
  if (!Long[1].empty())
    Total = addOrSubtract(Total, remainder(Long[1]), /*Subtracts=*/true);
  for (bool Subtracts : {false, true})
    for (const Term &T : Residues)
      for (BigInt Left = Subtracts ? -T.Coefficient : T.Coefficient; Left > 0;
           Left -= 1)
        Total = Total == Zero && !Subtracts
                    ? B.CreateZExtOrTrunc(Operands[T.Factors[0]], M->getType())
                    : addOrSubtract(Total, Operands[T.Factors[0]], Subtracts);
  return Total;
}

/// A binary kernel, a bit at a time. It adds no block, so that its caller's
/// analyses hold.
static Value *shiftAndAdd(IRBuilderBase &B, CallInst &Call) {
  const KernelSpec &Spec = *kernelSpec(&Call);
  unsigned Length = 1;
  for (const Term &T : Spec.Terms)
    Length = std::max(Length, maxOf(T, Spec.OperandMax).bits() + 1);
  Length = std::max(Length, Spec.RBits + Spec.Modulus.bits());
  Type *Ty = wideType(B, BigInt::ones(Length));
  Value *Zero = constantOf(Ty, 0), *Sum = Zero;
  auto AddIf = [&](Value *Total, Value *Bits, unsigned Place, Value *X) {
    Value *IsSet = B.CreateTrunc(B.CreateLShr(Bits, Place), B.getInt1Ty());
    return B.CreateXor(Total, B.CreateSelect(IsSet, X, Zero));
  };
  for (const Term &T : Spec.Terms) {
    Value *Product = constantOf(Ty, T.Coefficient);
    for (unsigned Factor : T.Factors) {
      Value *Row = std::exchange(Product, Zero);
      for (unsigned Place : seq(Spec.OperandMax[Factor].bits()))
        Product =
            AddIf(Product, B.CreateZExtOrTrunc(Call.getArgOperand(Factor), Ty),
                  Place, B.CreateShl(Row, Place));
    }
    Sum = B.CreateXor(Sum, Product);
  }
  for (unsigned Place : seq(Spec.RBits))
    Sum = AddIf(Sum, Sum, Place, constantOf(Ty, Spec.Modulus << Place));
  Sum = B.CreateLShr(Sum, Spec.RBits);
  unsigned Degree = Spec.Modulus.bits() - 1;
  for (unsigned Place = Length - Spec.RBits; Place-- > Degree;)
    Sum = AddIf(Sum, Sum, Place,
                constantOf(Ty, Spec.Modulus << (Place - Degree)));
  return Sum;
}

void spellOut(CallInst &Call) {
  assert(ringOp(&Call) && ringOp(&Call)->Is == RingOp::Sum &&
         !ringOp(&Call)->Lanes && "only a scalar sum can be spelt out");
  IRBuilder<> B(&Call);
  const RingOp &Op = *ringOp(&Call);
  Value *Least =
      isBinaryKernel(&Call) ? shiftAndAdd(B, Call)
      : Op.ModulusBits
          ? RunTimeSum(B, Call).emit()
          : divideByConstant(B, Op.kernel(), SmallVector<Value *>(Call.args()));
  Call.replaceAllUsesWith(B.CreateZExtOrTrunc(Least, Call.getType()));
  Call.eraseFromParent();
}

} // namespace modfold
