#include "modfold/Prepare/Powers/Facts.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "modfold/Math/Binary.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace modfold {

/// Longer exponents come from recurrences, which only waste the step budget.
static constexpr unsigned MaxExponentBitsPerModulusBit = 4;

bool isReduction(const Instruction &I) {
  return isBinaryKernel(&I) || (isWide(&I) && isRemainder(I));
}

std::optional<Fact> factOnSight(Value *V, const DataLayout &DL) {
  if (V->getType()->isPointerTy()) {
    APInt Offset(DL.getIndexTypeSizeInBits(V->getType()), 0);
    if (isa<Constant>(V))
      V = V->stripAndAccumulateConstantOffsets(DL, Offset, true);
    return Pointer{V, Offset.getSExtValue()};
  }
  if (!V->getType()->isIntegerTy())
    return std::nullopt;
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return Number;
  unsigned Bits = activeBits(V, DL);
  return Power{V, Bits, 1, 0, BigInt::ones(Bits)};
}

static std::optional<Fact> lowBits(Power P, unsigned Bits) {
  if (P.Max.bits() <= Bits)
    return P;
  if (P.Exponent != 1 || !P.Modulus.isZero())
    return std::nullopt;
  return Power{P.Base, Bits, 1, 0, BigInt::ones(Bits)};
}

static bool isNonNegative(const Power &P, const Value *Holder) {
  return P.Max.bits() < widthOf(Holder);
}

static std::optional<Fact> multiply(const Instruction &I, const Power &A,
                                    const Power &B) {
  if (!A.hasBaseOf(B) || A.Binary || B.Binary ||
      (A.Modulus != B.Modulus && !A.Modulus.isZero() && !B.Modulus.isZero()))
    return std::nullopt;
  BigInt Max = A.Max * B.Max;
  if (Max.bits() > widthOf(&I))
    return std::nullopt;
  return Power{A.Base, A.BaseBits, A.Exponent + B.Exponent,
               std::max(A.Modulus, B.Modulus), Max};
}

static std::optional<Fact> reduce(const Instruction &I, const Power &P,
                                  const APInt &Divisor) {
  BigInt Modulus = BigInt::fromUnsigned(Divisor);
  if (I.getOpcode() == Instruction::SRem &&
      (Divisor.isNegative() || !isNonNegative(P, &I)))
    return std::nullopt;
  if (Modulus < 2 || P.Binary ||
      (!P.Modulus.isZero() && P.Modulus != Modulus) ||
      P.Exponent.bits() > MaxExponentBitsPerModulusBit * Modulus.bits())
    return std::nullopt;
  return Power{P.Base, P.BaseBits, P.Exponent, Modulus, Modulus - 1};
}

/// A binary operation with the constant on its right.
static std::optional<Fact> applyConstant(const Instruction &I, const Power &P,
                                         ConstantInt *C) {
  if (isReduction(I))
    return reduce(I, P, C->getValue());
  if (C == ConstantExpr::getBinOpIdentity(I.getOpcode(), I.getType(), true))
    return P;
  if (C == ConstantExpr::getBinOpAbsorber(I.getOpcode(), I.getType()))
    return C;
  if (I.getOpcode() == Instruction::And && C->getValue()[0])
    if (unsigned Bits = C->getValue().countr_one();
        C->getValue().isMask() || P.Max.bits() <= Bits)
      return lowBits(P, Bits);
  return std::nullopt;
}

static std::optional<Fact> transferBinary(const Instruction &I, const Fact &A,
                                          const Fact &B) {
  const auto *Left = std::get_if<Power>(&A), *Right = std::get_if<Power>(&B);
  if (Left && Right)
    return I.getOpcode() == Instruction::Mul ? multiply(I, *Left, *Right)
                                             : std::nullopt;
  if (Left)
    return applyConstant(I, *Left, std::get<ConstantInt *>(B));
  return I.isCommutative() ? transferBinary(I, B, A) : std::nullopt;
}

static std::optional<Fact> transferUnary(const Instruction &I, const Power &P) {
  switch (I.getOpcode()) {
  case Instruction::Trunc:
    return lowBits(P, widthOf(&I));
  case Instruction::SExt:
    if (!isNonNegative(P, I.getOperand(0)))
      return std::nullopt;
    return P;
  case Instruction::ZExt:
    return P;
  case Instruction::Freeze:
    // A frozen base is a better base: it has one value.
    if (P.Modulus.isZero())
      return std::nullopt;
    return P;
  default:
    return std::nullopt;
  }
}

static std::optional<Fact> transferAddress(Instruction &I, const Pointer &A,
                                           ArrayRef<Fact> Others,
                                           const DataLayout &DL) {
  if (auto *Compare = dyn_cast<ICmpInst>(&I)) {
    const auto &B = std::get<Pointer>(Others[0]);
    if (A.Object != B.Object || !Compare->isEquality())
      return std::nullopt;
    return ConstantInt::getBool(I.getContext(), (A.Offset == B.Offset) ==
                                                    Compare->isTrueWhenEqual());
  }
  auto *GEP = dyn_cast<GetElementPtrInst>(&I);
  if (!GEP || GEP->getSourceElementType()->isScalableTy())
    return std::nullopt;
  SmallVector<Value *> Indices;
  for (const Fact &Index : Others) {
    const auto *Number = std::get_if<ConstantInt *>(&Index);
    if (!Number || !(*Number)->getValue().isSignedIntN(24))
      return std::nullopt;
    Indices.push_back(*Number);
  }
  int64_t Offset = A.Offset + DL.getIndexedOffsetInType(
                                  GEP->getSourceElementType(), Indices);
  if (!isInt<32>(Offset))
    return std::nullopt;
  return Pointer{A.Object, Offset};
}

/// In a reflected field each product is divided by a power of x, which is then
/// the unit.
static std::optional<Fact> multiplyBinary(const KernelSpec &Spec,
                                          ArrayRef<Fact> Operands) {
  const Term &T = Spec.Terms.front();
  unsigned Degree = binary::degree(Spec.Modulus);
  if (Spec.Terms.size() > 1 || T.Coefficient != 1 ||
      (T.Factors.size() < 2 && Spec.RBits))
    return std::nullopt;
  // The source may multiply in one loop, and reduce in another.
  bool IsExact = Spec.isExactProduct();
  BigInt Modulus = IsExact ? 0 : Spec.Modulus;
  std::optional<Power> Product;
  for (unsigned Factor : T.Factors) {
    const auto *P = std::get_if<Power>(&Operands[Factor]);
    if (!P) {
      if (constantValue(std::get<ConstantInt *>(Operands[Factor])) !=
          binary::reduce(BigInt::powerOfTwo(Spec.RBits), Spec.Modulus))
        return std::nullopt;
      continue;
    }
    if (Modulus.isZero())
      Modulus = P->Modulus;
    bool IsInField = (P->Binary ? P->Binary->RBits == Spec.RBits
                                : P->Exponent == 1 && P->Modulus.isZero()) &&
                     (P->Modulus.isZero() || P->Modulus == Modulus) &&
                     P->BaseBits <= Degree;
    if (!IsInField || (Product && !Product->hasBaseOf(*P)) ||
        P->Exponent.bits() > MaxExponentBitsPerModulusBit * Degree)
      return std::nullopt;
    Product = {
        P->Base, P->BaseBits, P->Exponent + (Product ? Product->Exponent : 0),
        Modulus, Spec.Limit,  &Spec};
  }
  return Product;
}

static std::optional<Fact> fold(Instruction &I, ArrayRef<Fact> Operands,
                                const DataLayout &DL) {
  SmallVector<Constant *> Constants;
  for (const Fact &Operand : Operands)
    Constants.push_back(std::get<ConstantInt *>(Operand));
  if (auto *Call = dyn_cast<CallInst>(&I))
    Constants.push_back(Call->getCalledFunction());
  if (auto *Result = dyn_cast_or_null<ConstantInt>(
          ConstantFoldInstOperands(&I, Constants, DL)))
    return Result;
  return std::nullopt;
}

std::optional<Fact> transfer(Instruction &I, ArrayRef<Fact> Operands,
                             const DataLayout &DL) {
  if (Operands.empty() || !I.getType()->isIntOrPtrTy())
    return std::nullopt;
  if (isBinaryKernel(&I))
    return multiplyBinary(*kernelSpec(&I), Operands);
  auto IsNumber = [](const Fact &F) {
    return std::holds_alternative<ConstantInt *>(F);
  };
  if (all_of(Operands, IsNumber))
    return fold(I, Operands, DL);
  if (isa<SelectInst>(I) && IsNumber(Operands[0]))
    return Operands[std::get<ConstantInt *>(Operands[0])->isOne() ? 1 : 2];
  if (isa<BinaryOperator>(I))
    return transferBinary(I, Operands[0], Operands[1]);
  if (const auto *A = std::get_if<Pointer>(&Operands[0]))
    return transferAddress(I, *A, Operands.drop_front(), DL);
  if (const auto *P = std::get_if<Power>(&Operands[0]))
    return transferUnary(I, *P);
  return std::nullopt;
}

} // namespace modfold
