// Granlund and Montgomery's division by a constant, which LLVM leaves out at
// -O0 and -Oz, and wherever the product is longer than the processor's own.

#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Basics.h"
#include "modfold/Lower/Words.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// The low half of X * Y, or else the high half.
static Value *product(WordBuilder &W, Value *X, const APInt &Y, bool IsHigh) {
  IRBuilderBase &B = W.B;
  unsigned Bits = widthOf(X), Length = IsHigh ? 2 * Bits : Bits;
  Type *Whole = B.getIntNTy(Length);
  if (Length <= W.Bits) {
    Value *Both = B.CreateMul(B.CreateZExt(X, Whole), B.getInt(Y.zext(Length)));
    return IsHigh ? B.CreateTrunc(B.CreateLShr(Both, Bits), X->getType())
                  : Both;
  }
  WordValues Left = W.resize(W.split(X), Length);
  WordValues Both = W.multiply(Left, W.split(B.getInt(Y)));
  return W.join(ArrayRef(Both).take_back(W.count(Bits)), Bits);
}

static Value *quotient(WordBuilder &W, Value *X, const APInt &Divisor) {
  IRBuilderBase &B = W.B;
  if (Divisor.isPowerOf2())
    return B.CreateLShr(X, Divisor.logBase2());
  auto Magic = UnsignedDivisionByConstantInfo::get(Divisor);
  Value *High =
      product(W, B.CreateLShr(X, Magic.PreShift), Magic.Magic, /*IsHigh=*/true);
  if (Magic.IsAdd)
    High = B.CreateAdd(B.CreateLShr(B.CreateSub(X, High), 1), High);
  return B.CreateLShr(High, Magic.PostShift);
}

static Value *divide(WordBuilder &W, Instruction &Division,
                     const APInt &Given) {
  IRBuilderBase &B = W.B;
  bool IsSigned = isSignedDivision(Division);
  unsigned Bits = widthOf(&Division) <= 32 ? 32 : 64;
  APInt Divisor = IsSigned ? Given.sext(Bits).abs() : Given.zext(Bits);
  Value *X = B.CreateIntCast(B.CreateFreeze(Division.getOperand(0)),
                             B.getIntNTy(Bits), IsSigned);
  Value *Sign = Constant::getNullValue(X->getType());
  if (IsSigned) {
    Value *Word = B.CreateSExtOrTrunc(B.CreateAShr(X, Bits - 1), W.Word);
    Sign = B.CreateSExtOrTrunc(W.hide(Word), X->getType());
  }
  X = negateIf(B, Sign, X);
  Value *Result = quotient(W, X, Divisor);
  if (is_contained({Instruction::URem, Instruction::SRem},
                   Division.getOpcode()))
    Result = B.CreateSub(X, product(W, Result, Divisor, /*IsHigh=*/false));
  else if (IsSigned && Given.isNegative())
    Result = B.CreateNeg(Result);
  return B.CreateTrunc(negateIf(B, Sign, Result), Division.getType());
}

static Value *divide(WordBuilder &W, Instruction &Division) {
  auto By = [&](Value *Divisor) {
    return divide(W, Division, cast<ConstantInt>(Divisor)->getValue());
  };
  auto *Select = dyn_cast<SelectInst>(Division.getOperand(1));
  if (!Select)
    return By(Division.getOperand(1));
  WordValues IfTrue = W.split(By(Select->getTrueValue()));
  WordValues IfFalse = W.split(By(Select->getFalseValue()));
  return W.join(W.T.select(W.B, Select->getCondition(), IfTrue, IfFalse),
                widthOf(&Division));
}

/// LLVM finds a remainder from its quotient, by a product that may be a call.
static void multiplyBack(WordBuilder &W, Instruction &Quotient) {
  for (User *U : make_early_inc_range(Quotient.users()))
    if (const APInt *Factor;
        match(U, m_Mul(m_Specific(&Quotient), m_APInt(Factor))) &&
        mayBranchOnShortWords(*cast<Instruction>(U))) {
      W.B.SetInsertPoint(cast<Instruction>(U));
      Value *Whole = W.B.CreateZExt(&Quotient, W.B.getInt64Ty());
      U->replaceAllUsesWith(W.B.CreateTrunc(
          product(W, Whole, Factor->zext(64), /*IsHigh=*/false), U->getType()));
      cast<Instruction>(U)->eraseFromParent();
    }
}

bool multiplyByReciprocals(Function &F) {
  SmallVector<Instruction *> Divisions(
      make_pointer_range(make_filter_range(instructions(F), isLeftToDivide)));
  for (Instruction *I : Divisions) {
    IRBuilder<> B(I);
    WordBuilder W(B, Target::of(F));
    multiplyBack(W, *I);
    B.SetInsertPoint(I);
    I->replaceAllUsesWith(divide(W, *I));
    I->eraseFromParent();
  }
  return !Divisions.empty();
}

} // namespace modfold
