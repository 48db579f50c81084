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

/// Granlund and Montgomery's quotient, of an \p X of \p Bits bits that is held
/// in 64. It never takes a magnitude, so its chain is as short as LLVM's own.
static Value *multiplyByReciprocal(IRBuilderBase &B, Value *X, unsigned Bits,
                                   uint64_t Divisor) {
  auto [Signed, Shift] =
      SignedDivisionByConstantInfo::get(APInt(Bits, Divisor));
  Value *Reciprocal = B.getInt(Signed.zext(64)), *Sign = B.CreateAShr(X, 63);
  if (Bits == 32)
    return B.CreateSub(B.CreateAShr(B.CreateMul(X, Reciprocal), 32 + Shift),
                       Sign);
  Value *Product =
      B.CreateMul(B.CreateZExt(X, B.getInt128Ty()), B.getInt(Signed.zext(128)));
  Value *High = B.CreateTrunc(B.CreateLShr(Product, 64), X->getType());
  High = B.CreateSub(High, B.CreateAnd(Sign, Reciprocal));
  return B.CreateSub(B.CreateAShr(High, Shift), Sign);
}

static unsigned signedBits(const Instruction &I, const APInt &Divisor) {
  return std::max(ComputeMaxSignificantBits(I.getOperand(0), I.getDataLayout()),
                  Divisor.abs().getActiveBits() + 1);
}

bool isSignedWordDivision(const Instruction &I) {
  auto *Divisor =
      isWide(&I) && is_contained({Instruction::SDiv, Instruction::SRem},
                                 I.getOpcode())
          ? dyn_cast<ConstantInt>(I.getOperand(1))
          : nullptr;
  return Divisor && !Divisor->isZero() &&
         !Divisor->getValue().abs().isPowerOf2() &&
         isWordArithmetic(*I.getFunction()) &&
         signedBits(I, Divisor->getValue()) <= 64;
}

Value *divideSignedWord(Instruction &I, Barrier Hide) {
  const APInt &Divisor = cast<ConstantInt>(I.getOperand(1))->getValue();
  IRBuilder<> B(&I);
  uint64_t Size = Divisor.abs().getZExtValue();
  Value *X = B.CreateFreeze(B.CreateTrunc(I.getOperand(0), B.getInt64Ty()));
  unsigned Bits = signedBits(I, Divisor) <= 32 ? 32 : 64;
  // LLVM would put a long product in vectors, which have no instruction for it.
  if (Bits == 64)
    X = Hide(B, X);
  Value *Result = multiplyByReciprocal(B, X, Bits, Size);
  if (I.getOpcode() == Instruction::SRem)
    Result = B.CreateSub(X, B.CreateMul(Result, B.getInt64(Size)));
  else if (Divisor.isNegative())
    Result = B.CreateNeg(Result);
  return B.CreateSExt(Result, I.getType());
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
