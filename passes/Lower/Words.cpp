#include "modfold/Lower/Words.h"
#include "modfold/IR/Wide.h"
#include "modfold/Target/Barriers.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace modfold {

// Both work by halves, so that the back end's work is n log n and not n^2.
WordValues WordBuilder::split(Value *V) {
  unsigned Width = widthOf(V);
  if (isa<UndefValue>(V))
    return WordValues(count(Width), Zero);
  if (Width <= Bits)
    return {B.CreateZExt(V, Word)};
  unsigned Half = count(Width) / 2 * Bits;
  WordValues X = split(B.CreateTrunc(V, B.getIntNTy(Half)));
  X.append(
      split(B.CreateTrunc(B.CreateLShr(V, Half), B.getIntNTy(Width - Half))));
  return X;
}

Value *WordBuilder::join(List X, unsigned Width) {
  assert(X.size() >= count(Width) && "every word is given");
  Type *Whole = B.getIntNTy(Width);
  if (Width <= Bits)
    return B.CreateTrunc(X.front(), Whole);
  unsigned Count = count(Width) / 2, Half = Count * Bits;
  Value *Low = B.CreateZExt(join(X, Half), Whole);
  Value *High = B.CreateZExt(join(X.drop_front(Count), Width - Half), Whole);
  return bitwise(Instruction::Or, Low, B.CreateShl(High, Half));
}

WordValues WordBuilder::resize(List X, unsigned Width) {
  WordValues Result(X.take_front(count(Width)));
  if (Result.size() == count(Width) && Width % Bits)
    Result.back() =
        B.CreateAnd(Result.back(), APInt::getLowBitsSet(Bits, Width % Bits));
  Result.resize(count(Width), Zero);
  return Result;
}

WordValues WordBuilder::signExtend(List X, unsigned From, unsigned To) {
  assert(X.size() == count(From) && From <= To && "X has just enough words");
  WordValues Result(X);
  if (unsigned Spare = X.size() * Bits - From)
    Result.back() = B.CreateAShr(B.CreateShl(X.back(), Spare), Spare);
  if (count(To) > X.size())
    Result.resize(count(To), hide(B.CreateAShr(Result.back(), Bits - 1)));
  return resize(Result, To);
}

Value *WordBuilder::address(Value *Array, unsigned Index) {
  return Index ? B.CreateConstInBoundsGEP1_32(Word, Array, Index) : Array;
}

WordValues WordBuilder::load(Value *Array, unsigned Count) {
  WordValues X;
  for (unsigned I = 0; I < Count; ++I)
    X.push_back(B.CreateLoad(Word, address(Array, I)));
  return X;
}

void WordBuilder::store(Value *Array, List X) {
  for (auto [I, V] : enumerate(X))
    B.CreateStore(V, address(Array, I));
}

AllocaInst *WordBuilder::allocate(unsigned Count) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin())
      .CreateAlloca(ArrayType::get(Word, Count), nullptr, "words");
}

Value *WordBuilder::hide(Value *V) {
  auto *Call = dyn_cast<CallInst>(V);
  return isa<Constant>(V) || (Call && Call->isInlineAsm()) ? V : T.opaque(B, V);
}

Value *WordBuilder::bitwise(unsigned Opcode, Value *X, Value *Y) {
  if (isa<Constant>(X))
    std::swap(X, Y);
  if (Y == ConstantExpr::getBinOpIdentity(Opcode, Y->getType()))
    return X;
  if (Y == ConstantExpr::getBinOpAbsorber(Opcode, Y->getType()))
    return Y;
  // LLVM makes a select of an "and" when it finds that one side is a mask.
  if (Opcode == Instruction::And && X->getType() == Word) {
    X = hide(X);
    Y = hide(Y);
  }
  return B.CreateBinOp(Instruction::BinaryOps(Opcode), X, Y);
}

WordValues WordBuilder::add(List X, List Y) {
  WordValues Sum;
  Value *Carry = Zero;
  for (auto [A, C] : zip_equal(X, Y)) {
    Value *Inputs[] = {A, C, Carry};
    if (llvm::count(Inputs, Zero) >= 2)
      Sum.push_back(A != Zero ? A : C != Zero ? C : std::exchange(Carry, Zero));
    else
      std::tie(Sum.emplace_back(), Carry) = T.add(B, A, C, Carry);
  }
  return Sum;
}

WordValues WordBuilder::multiply(List X, List Y) {
  WordValues Total(X.size(), Zero);
  for (auto [Row, Factor] : enumerate(Y)) {
    Value *Carry = Zero;
    for (auto [Word, Digit] : zip(drop_begin(Total, Row), X))
      std::tie(Word, Carry) = T.multiply(B, Digit, Factor, Word, Carry);
  }
  return Total;
}

WordValues WordBuilder::subtract(List X, List Y) {
  WordValues Difference;
  Value *Borrow = Zero, *Sign = nullptr;
  for (auto [A, C] : zip_equal(X, Y)) {
    bool Empty = A == Zero && C == Zero;
    if (C == Zero && Borrow == Zero)
      Difference.push_back(A);
    else if (Empty && Sign)
      Difference.push_back(Sign);
    else
      std::tie(Difference.emplace_back(), Borrow) = T.subtract(B, A, C, Borrow);
    Sign = Empty ? Difference.back() : nullptr;
  }
  Difference.push_back(Borrow);
  return Difference;
}

Value *WordBuilder::compare(CmpInst::Predicate P, WordValues X, WordValues Y,
                            unsigned Width) {
  if (ICmpInst::isEquality(P)) {
    Value *Differences = Zero;
    for (auto [A, C] : zip_equal(X, Y))
      Differences = bitwise(Instruction::Or, Differences,
                            bitwise(Instruction::Xor, A, C));
    return B.CreateICmp(P, hide(Differences), Zero);
  }
  if (ICmpInst::isGT(P) || ICmpInst::isLE(P))
    std::swap(X, Y);
  if (ICmpInst::isSigned(P)) {
    APInt Sign = APInt::getOneBitSet(Bits, (Width - 1) % Bits);
    X.back() = B.CreateXor(X.back(), Sign);
    Y.back() = B.CreateXor(Y.back(), Sign);
  }
  while (X.size() > 1 && X.back() == Y.back()) {
    X.pop_back();
    Y.pop_back();
  }
  return B.CreateICmp(CmpInst::isStrictPredicate(P) ? CmpInst::ICMP_NE
                                                    : CmpInst::ICMP_EQ,
                      subtract(X, Y).back(), Zero);
}

WordValues regroup(IRBuilderBase &B, const Digits &X, unsigned Radix,
                   unsigned Count, Type *Ty) {
  WordValues Result(Count, Constant::getNullValue(Ty));
  for (auto [Place, Digit] : enumerate(Result))
    for (auto [Index, Whole] : enumerate(X.Parts)) {
      unsigned Low = Index * X.Radix, High = std::min(Low + X.Radix, X.Bits);
      unsigned Begin = Place * Radix, End = Begin + Radix;
      if (High <= Begin || End <= Low)
        continue;
      Value *Part = Low < Begin ? B.CreateLShr(Whole, Begin - Low) : Whole;
      Part = B.CreateZExtOrTrunc(Part, Ty);
      if (Low > Begin)
        Part = B.CreateShl(Part, Low - Begin);
      if (High > End && Radix < Ty->getScalarSizeInBits())
        Part = B.CreateAnd(Part, maskTrailingOnes<uint64_t>(Radix));
      Digit = Low > Begin ? B.CreateOr(Digit, Part) : Part;
    }
  return Result;
}

} // namespace modfold
