// Granlund and Montgomery's division by a constant, which LLVM leaves out at
// -O0 and -Oz, and wherever the product is longer than the processor's own.

#include "modfold/IR/Signs.h"
#include "modfold/IR/Wide.h"
#include "modfold/Lower/Basics.h"
#include "modfold/Lower/Words.h"
#include "modfold/Target/VectorUnit.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

/// The low half of X * Y, or else the high half.
static Value *product(WordBuilder &W, Value *X, const APInt &Y, bool IsHigh) {
  IRBuilderBase &B = W.B;
  if (Type *Ty = X->getType(); Ty->isVectorTy())
    return IsHigh ? multiplyHalves(B, X, ConstantInt::get(Ty, Y)).second
                  : B.CreateMul(X, ConstantInt::get(Ty, Y));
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
  unsigned Bits = Given.getBitWidth() <= 32 ? 32 : 64;
  APInt Divisor = IsSigned ? Given.sext(Bits).abs() : Given.zext(Bits);
  Value *X =
      B.CreateIntCast(B.CreateFreeze(Division.getOperand(0)),
                      Division.getType()->getWithNewBitWidth(Bits), IsSigned);
  Value *Sign = IsSigned ? B.CreateAShr(X, Bits - 1)
                         : Constant::getNullValue(X->getType());
  if (IsSigned && !X->getType()->isVectorTy())
    Sign = B.CreateSExtOrTrunc(W.hide(B.CreateSExtOrTrunc(Sign, W.Word)),
                               X->getType());
  X = negateIf(B, Sign, X);
  Value *Result = quotient(W, X, Divisor);
  if (is_contained({Instruction::URem, Instruction::SRem},
                   Division.getOpcode()))
    Result = B.CreateSub(X, product(W, Result, Divisor, /*IsHigh=*/false));
  else if (IsSigned && Given.isNegative())
    Result = B.CreateNeg(Result);
  return B.CreateTrunc(negateIf(B, Sign, Result), Division.getType());
}

static Value *divide(WordBuilder &W, Instruction &Division, Value *Divisor) {
  auto *Select = dyn_cast<SelectInst>(Divisor);
  if (!Select)
    return divide(W, Division, cast<Constant>(Divisor)->getUniqueInteger());
  WordValues IfTrue = W.split(divide(W, Division, Select->getTrueValue()));
  WordValues IfFalse = W.split(divide(W, Division, Select->getFalseValue()));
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

static void replaceDivision(Instruction &Division) {
  IRBuilder<> B(&Division);
  WordBuilder W(B, Target::of(*Division.getFunction()));
  multiplyBack(W, Division);
  B.SetInsertPoint(&Division);
  Division.replaceAllUsesWith(divide(W, Division, Division.getOperand(1)));
  Division.eraseFromParent();
}

/// Each lane may have another divisor.
static void replaceEachLane(BinaryOperator &Division) {
  IRBuilder<> B(&Division);
  Value *Whole = PoisonValue::get(Division.getType());
  for (unsigned Lane : seq(lanesIn(&Division))) {
    Value *X = B.CreateExtractElement(Division.getOperand(0), Lane);
    Instruction *Scalar = B.Insert(BinaryOperator::Create(
        Division.getOpcode(), X,
        B.CreateExtractElement(Division.getOperand(1), Lane)));
    Whole = B.CreateInsertElement(Whole, Scalar, Lane);
    replaceDivision(*Scalar);
  }
  Division.replaceAllUsesWith(Whole);
  Division.eraseFromParent();
}

/// The high half of a signed product. x86 has that for the even lanes of 32
/// bits and for the odd ones.
static Value *signedHighHalf(IRBuilderBase &B, Value *X, const APInt &Y,
                             bool IsX86) {
  unsigned Bits = Y.getBitWidth(), Lanes = lanesIn(X);
  auto Times = [&](Value *Long) {
    return B.CreateMul(Long,
                       ConstantInt::get(Long->getType(), Y.sext(2 * Bits)));
  };
  Type *Ty = X->getType();
  if (!IsX86 || Bits != 32 || Lanes % 2)
    return B.CreateTrunc(
        B.CreateLShr(Times(B.CreateSExt(X, Ty->getWithNewBitWidth(2 * Bits))),
                     Bits),
        Ty);
  Value *Pairs =
      B.CreateBitCast(X, FixedVectorType::get(B.getInt64Ty(), Lanes / 2));
  Value *Even = Times(B.CreateAShr(B.CreateShl(Pairs, Bits), Bits));
  Value *Odd = Times(B.CreateAShr(Pairs, Bits));
  SmallVector<int> Highs(map_range(seq(Lanes), [&](unsigned Lane) -> int {
    return Lane % 2 * Lanes + (Lane | 1);
  }));
  return B.CreateShuffleVector(B.CreateBitCast(Even, Ty),
                               B.CreateBitCast(Odd, Ty), Highs);
}

void multiplyOutShortRemainders(Function &F) {
  std::optional<VectorUnit> Unit = VectorUnit::of(F);
  if (!Unit)
    return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Type *Ty = I.getType();
    unsigned Bits = Ty->getScalarSizeInBits();
    const APInt *Given;
    if (!match(&I, m_SRem(m_Value(), m_APInt(Given))) ||
        (Bits != 16 && Bits != 32) || Given->isZero() ||
        Given->abs().isPowerOf2() ||
        !(isNarrowedDivision(I) || isa<FixedVectorType>(Ty)))
      continue;
    auto [Magic, Shift] = SignedDivisionByConstantInfo::get(Given->abs());
    IRBuilder<> B(&I);
    Value *X = B.CreateFreeze(I.getOperand(0));
    Value *High = signedHighHalf(B, X, Magic, Unit->IsX86);
    Value *Floor =
        B.CreateAShr(Magic.isNegative() ? B.CreateAdd(High, X) : High, Shift);
    Value *Quotient = B.CreateAdd(Floor, B.CreateLShr(X, Bits - 1));
    I.replaceAllUsesWith(B.CreateSub(
        X, B.CreateMul(Quotient, ConstantInt::get(Ty, Given->abs()))));
    I.eraseFromParent();
  }
}

bool multiplyByReciprocals(Function &F) {
  SmallVector<Instruction *> Divisions(
      make_pointer_range(make_filter_range(instructions(F), isLeftToDivide)));
  for (Instruction *I : Divisions)
    if (isa<FixedVectorType>(I->getType()))
      replaceEachLane(*cast<BinaryOperator>(I));
    else
      replaceDivision(*I);
  return !Divisions.empty();
}

} // namespace modfold
