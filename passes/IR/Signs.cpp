#include "modfold/IR/Signs.h"
#include "modfold/IR/Modes.h"
#include "modfold/IR/Wide.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace llvm;

namespace modfold {

Value *negateIf(IRBuilderBase &B, Value *Sign, Value *X) {
  if (Sign == Constant::getNullValue(Sign->getType()))
    return X;
  if (!Sign->getType()->isIntegerTy(1))
    return B.CreateSub(B.CreateXor(X, Sign), Sign);
  // Elsewhere, only a wide select is lowered without a branch.
  if (isWordArithmetic(*B.GetInsertBlock()->getParent()))
    return B.CreateSelect(Sign, B.CreateNeg(X), X);
  Value *Wide =
      B.CreateZExt(X, B.getIntNTy(std::max(widthOf(X), NarrowBits + 1)));
  return B.CreateTrunc(B.CreateSelect(Sign, B.CreateNeg(Wide), Wide),
                       X->getType());
}

/// The high word of the product of a signed word and an unsigned one.
static Value *signedHigh(IRBuilderBase &B, Value *X, ConstantInt *Y) {
  Value *Product = B.CreateMul(B.CreateZExt(X, B.getInt128Ty()),
                               B.CreateZExt(Y, B.getInt128Ty()));
  Value *High = B.CreateTrunc(B.CreateLShr(Product, 64), X->getType());
  return B.CreateSub(High, B.CreateAnd(B.CreateAShr(X, 63), Y));
}

/// Granlund and Montgomery's quotient, of an \p X of \p Bits bits that is held
/// in 64. It never takes a magnitude, so its chain is as short as LLVM's own.
static Value *multiplyByReciprocal(IRBuilderBase &B, Value *X, unsigned Bits,
                                   uint64_t Divisor) {
  auto [Signed, Shift] =
      SignedDivisionByConstantInfo::get(APInt(Bits, Divisor));
  ConstantInt *Reciprocal = B.getInt(Signed.zext(64));
  Value *Rounded = Bits == 32
                       ? B.CreateAShr(B.CreateMul(X, Reciprocal), 32 + Shift)
                       : B.CreateAShr(signedHigh(B, X, Reciprocal), Shift);
  return B.CreateSub(Rounded, B.CreateAShr(X, 63));
}

static unsigned signedBits(const Instruction &I, const APInt &Divisor) {
  return std::max(ComputeMaxSignificantBits(I.getOperand(0), I.getDataLayout()),
                  Divisor.abs().getActiveBits() + 1);
}

bool isSignedWordDivision(const Instruction &I) {
  auto *Divisor = isWide(&I) && isSignedDivision(I)
                      ? dyn_cast<ConstantInt>(I.getOperand(1))
                      : nullptr;
  return Divisor && !Divisor->isZero() &&
         !Divisor->getValue().abs().isPowerOf2() &&
         isWordArithmetic(*I.getFunction()) &&
         signedBits(I, Divisor->getValue()) <= 64;
}

bool dividesHalfWord(const Instruction &I) {
  return signedBits(I, cast<ConstantInt>(I.getOperand(1))->getValue()) <= 32;
}

Value *divideSignedWord(Instruction &I) {
  const APInt &Divisor = cast<ConstantInt>(I.getOperand(1))->getValue();
  IRBuilder<> B(&I);
  uint64_t Size = Divisor.abs().getZExtValue();
  Value *X = B.CreateFreeze(B.CreateTrunc(I.getOperand(0), B.getInt64Ty()));
  unsigned Bits = dividesHalfWord(I) ? 32 : 64;
  Value *Result = multiplyByReciprocal(B, X, Bits, Size);
  if (I.getOpcode() == Instruction::SRem)
    Result = B.CreateSub(X, B.CreateMul(Result, B.getInt64(Size)));
  else if (Divisor.isNegative())
    Result = B.CreateNeg(Result);
  return B.CreateSExt(Result, I.getType());
}

Value *narrowDivision(Instruction &I, unsigned Bits, bool IsForLanes) {
  const APInt &Divisor = cast<ConstantInt>(I.getOperand(1))->getValue();
  IRBuilder<> B(&I);
  Instruction *Short = B.Insert(
      BinaryOperator::Create(cast<BinaryOperator>(I).getOpcode(),
                             B.CreateTrunc(I.getOperand(0), B.getIntNTy(Bits)),
                             B.getInt(Divisor.trunc(Bits))));
  if (IsForLanes)
    Short->setMetadata(TakenMark, MDNode::get(B.getContext(), {}));
  return B.CreateIntCast(Short, I.getType(), isSignedDivision(I));
}

bool isNarrowedDivision(const Instruction &I) {
  return I.getMetadata(TakenMark) && !isWide(&I) && isSignedDivision(I) &&
         isa<ConstantInt>(I.getOperand(1));
}

void replaceSignedDivision(Instruction &I, Value *New) {
  I.replaceAllUsesWith(New);
  I.eraseFromParent();
  auto *Extension = dyn_cast<SExtInst>(New);
  if (!Extension)
    return;
  for (User *U : make_early_inc_range(Extension->users()))
    if (auto *Cut = dyn_cast<TruncInst>(U); Cut && !isWide(Cut)) {
      Cut->replaceAllUsesWith(IRBuilder<>(Cut).CreateSExtOrTrunc(
          Extension->getOperand(0), Cut->getType()));
      Cut->eraseFromParent();
    }
}

} // namespace modfold
