// Defines LLVM's integer intrinsics in terms of plain wide instructions.

#include "modfold/IR/Wide.h"
#include "modfold/Lower/Basics.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold {

/// The wrapped result, and whether it differs from the true one.
static std::pair<Value *, Value *> withOverflow(IRBuilderBase &B,
                                                BinaryOpIntrinsic &Op) {
  unsigned Width = widthOf(Op.getLHS());
  bool Multiplies = Op.getBinaryOp() == Instruction::Mul;
  Type *Room = B.getIntNTy(Multiplies ? 2 * Width : Width + 1);
  auto Extend = [&](Value *V) {
    return B.CreateIntCast(V, Room, Op.isSigned());
  };
  Value *Left = Extend(Op.getLHS());
  Value *Exact = B.CreateBinOp(Op.getBinaryOp(), Left, Extend(Op.getRHS()));
  Value *Wrapped = B.CreateTrunc(Exact, Op.getLHS()->getType());
  return {Wrapped, B.CreateICmpNE(Extend(Wrapped), Exact)};
}

static Value *saturate(IRBuilderBase &B, SaturatingInst &Op) {
  auto [Wrapped, Overflows] = withOverflow(B, Op);
  unsigned Width = widthOf(Wrapped);
  Value *Bound = nullptr;
  if (Op.isSigned())
    Bound = B.CreateXor(B.CreateAShr(Wrapped, Width - 1),
                        APInt::getSignedMinValue(Width));
  else
    Bound = ConstantInt::getSigned(
        Op.getType(), Op.getBinaryOp() == Instruction::Add ? -1 : 0);
  return B.CreateSelect(Overflows, Bound, Wrapped);
}

/// \p Amount modulo its width, with no divide instruction.
static Value *wrapAmount(IRBuilderBase &B, Value *Amount) {
  unsigned Width = widthOf(Amount);
  if (isPowerOf2_32(Width))
    return B.CreateAnd(Amount, Width - 1);
  // The reciprocal's error is below Width, which the extra bits absorb.
  unsigned Precision = Width + Log2_32_Ceil(Width);
  Type *Room = B.getIntNTy(Width + Precision);
  Value *Scaled =
      B.CreateMul(B.CreateZExt(Amount, Room),
                  constantOf(Room, BigInt::powerOfTwo(Precision) / Width + 1));
  Value *Quotient =
      B.CreateTrunc(B.CreateLShr(Scaled, Precision), B.getInt32Ty());
  Value *Multiple = B.CreateMul(Quotient, B.getInt32(Width));
  return B.CreateZExt(
      B.CreateSub(B.CreateTrunc(Amount, B.getInt32Ty()), Multiple),
      Amount->getType());
}

static Value *funnelShift(IRBuilderBase &B, IntrinsicInst &Call) {
  Value *High = Call.getArgOperand(0), *Low = Call.getArgOperand(1);
  Value *Amount = wrapAmount(B, Call.getArgOperand(2));
  Value *Rest =
      B.CreateSub(ConstantInt::get(Call.getType(), widthOf(&Call) - 1), Amount);
  // The other half moves in two steps, as a shift by the width is poison.
  bool Left = Call.getIntrinsicID() == Intrinsic::fshl;
  High = Left ? B.CreateShl(High, Amount)
              : B.CreateShl(B.CreateShl(High, 1), Rest);
  Low = Left ? B.CreateLShr(B.CreateLShr(Low, 1), Rest)
             : B.CreateLShr(Low, Amount);
  return B.CreateOr(High, Low);
}

/// Counts a mask, as a word's own count may be a branch or a table.
static Value *trailingZeros(IRBuilderBase &B, Value *X) {
  Value *Below = B.CreateSub(X, ConstantInt::get(X->getType(), 1));
  return B.CreateUnaryIntrinsic(Intrinsic::ctpop,
                                B.CreateAnd(B.CreateNot(X), Below));
}

Value *expandIntrinsic(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  Value *X = Call.getArgOperand(0);
  if (auto *Op = dyn_cast<MinMaxIntrinsic>(&Call))
    return B.CreateSelect(B.CreateICmp(Op->getPredicate(), X, Op->getRHS()), X,
                          Op->getRHS());
  if (auto *Op = dyn_cast<SaturatingInst>(&Call))
    return saturate(B, *Op);
  if (auto *Op = dyn_cast<WithOverflowInst>(&Call)) {
    auto [Wrapped, Overflows] = withOverflow(B, *Op);
    Value *Pair =
        B.CreateInsertValue(PoisonValue::get(Call.getType()), Wrapped, 0);
    return B.CreateInsertValue(Pair, Overflows, 1);
  }
  if (auto *Op = dyn_cast<CmpIntrinsic>(&Call)) {
    auto Holds = [&](CmpInst::Predicate P) {
      return B.CreateZExt(B.CreateICmp(P, X, Op->getRHS()), Call.getType());
    };
    Value *Greater = Holds(Op->getGTPredicate());
    return B.CreateSub(Greater, Holds(Op->getLTPredicate()));
  }
  switch (Call.getIntrinsicID()) {
  case Intrinsic::abs: {
    // The back end would find the intrinsic again in a word's own mask.
    if (!isWide(X)) {
      Value *IsNegative = B.CreateIsNeg(X);
      return B.CreateSelect(IsNegative, B.CreateNeg(X), X);
    }
    Value *Sign = B.CreateAShr(X, widthOf(X) - 1);
    return B.CreateSub(B.CreateXor(X, Sign), Sign);
  }
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(B, Call);
  case Intrinsic::cttz:
    return trailingZeros(B, X);
  case Intrinsic::ctlz:
    return trailingZeros(B, B.CreateUnaryIntrinsic(Intrinsic::bitreverse, X));
  default:
    return nullptr;
  }
}

void expandWideIntrinsics(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || Call->arg_empty() || !isWide(Call->getArgOperand(0)))
      continue;
    if (Value *Expanded = expandIntrinsic(*Call)) {
      Call->replaceAllUsesWith(Expanded);
      Call->eraseFromParent();
    }
  }
}

} // namespace modfold
