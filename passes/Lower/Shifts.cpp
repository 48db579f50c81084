// Shifts of lists of words. A variable shift is a barrel: each bit of the
// amount selects between the words and a moved copy, so no address depends on
// it.

#include "modfold/IR/Functions.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Options.h"
#include "modfold/Lower/Words.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace modfold {

static KnownBits knownBits(IRBuilderBase &B, Value *V) {
  return computeKnownBits(V, B.GetInsertBlock()->getModule()->getDataLayout());
}

WordValues WordBuilder::shiftLeft(List X, unsigned Amount) {
  WordValues Result(Amount / Bits, Zero);
  for (unsigned I = 0; Result.size() < X.size(); ++I)
    Result.push_back(
        funnel(B, X[I], I ? X[I - 1] : Zero, Bits - Amount % Bits));
  return Result;
}

WordValues WordBuilder::shiftRight(List X, unsigned Amount, Value *Fill) {
  WordValues Result;
  unsigned Shift = Amount % Bits;
  for (unsigned I = Amount / Bits; I + 1 < X.size(); ++I)
    Result.push_back(funnel(B, X[I + 1], X[I], Shift));
  Result.push_back(Fill == Zero ? funnel(B, Zero, X.back(), Shift)
                                : B.CreateAShr(X.back(), Shift));
  Result.resize(X.size(), Fill);
  return Result;
}

/// Builds the barrel as two loops: f(words, count, amount, stages). The array
/// has one more word, which stands for everything beyond it.
static void defineBarrel(Function &F) {
  const Target &T = Target::of(F);
  F.addFnAttr(Attribute::NoImplicitFloat);
  Value *Array = F.getArg(0), *Count = F.getArg(1), *Amount = F.getArg(2);
  Type *Word = Count->getType();
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  B.SetInsertPoint(B.CreateRetVoid());
  emitCountedLoop(B, F.getArg(3), {}, [&](Value *Stage, const LoopState &) {
    Value *Stride = B.CreateShl(ConstantInt::get(Word, 1), Stage);
    Value *Taken = B.CreateIsNotNull(B.CreateAnd(Amount, Stride));
    return emitCountedLoop(B, Count, {}, [&](Value *Index, const LoopState &) {
      Value *Far = B.CreateBinaryIntrinsic(Intrinsic::umin,
                                           B.CreateAdd(Index, Stride), Count);
      Value *Here = B.CreateGEP(Word, Array, Index);
      Value *Moved = B.CreateLoad(Word, B.CreateGEP(Word, Array, Far));
      B.CreateStore(T.select(B, Taken, Moved, B.CreateLoad(Word, Here)).front(),
                    Here);
      return LoopState();
    });
  });
}

WordValues WordBuilder::dropWordsInMemory(List X, Value *Amount, Value *Fill) {
  Value *Array = allocate(X.size() + 1);
  store(Array, X);
  store(address(Array, X.size()), Fill);
  Value *Arguments[] = {Array, ConstantInt::get(Word, X.size()),
                        B.CreateLShr(Amount, Log2_32(Bits)),
                        ConstantInt::get(Word, Log2_32_Ceil(X.size()))};
  B.CreateCall(Shared->get(*B.GetInsertBlock()->getParent(), "shift",
                           typeFor(Arguments), defineBarrel),
               Arguments);
  return load(Array, X.size() + 1);
}

/// At least \p Needed words of X, from word Amount / Bits on.
WordValues WordBuilder::dropWords(List X, Value *Amount, Value *Fill,
                                  unsigned Needed) {
  if (Needed * Bits > MaxUnrolledBits + Bits && T.inliningLimits().AllowsCalls)
    return dropWordsInMemory(X, Amount, Fill);
  KnownBits Known = knownBits(B, Amount);
  WordValues Result(X);
  // With the longest move first, each stage leaves fewer words that matter.
  for (unsigned Stride = bit_floor(X.size() - 1); Stride; Stride /= 2) {
    if (Known.Zero[Log2_32(Stride * Bits)])
      continue;
    unsigned Live = std::min<unsigned>(Needed + Stride - 1, X.size());
    Result.resize(Live + Stride, Fill);
    Value *Taken = B.CreateICmpNE(B.CreateAnd(Amount, Stride * Bits), Zero);
    Result = T.select(B, Taken, List(Result).drop_front(Stride),
                      List(Result).take_front(Live));
  }
  Result.resize(Needed, Fill);
  return Result;
}

WordValues WordBuilder::shiftLeft(List X, Value *Amount) {
  WordValues Moved =
      dropWords(WordValues(reverse(X)), Amount, Zero, X.size() + 1);
  WordValues Result;
  for (unsigned I = X.size(); I--;)
    Result.push_back(B.CreateIntrinsic(Word, Intrinsic::fshl,
                                       {Moved[I], Moved[I + 1], Amount}));
  return Result;
}

WordValues WordBuilder::shiftRight(List X, Value *Amount, Value *Fill,
                                   unsigned Needed) {
  Value *Within = B.CreateAnd(Amount, Bits - 1);
  unsigned Reach =
      count(Needed + knownBits(B, Within).getMaxValue().getZExtValue());
  WordValues Moved = dropWords(X, Amount, Fill, Reach);
  WordValues Result;
  for (unsigned I = 0; I < count(Needed); ++I)
    Result.push_back(I + 1 < Reach
                         ? B.CreateIntrinsic(Word, Intrinsic::fshr,
                                             {Moved[I + 1], Moved[I], Amount})
                         : B.CreateLShr(Moved[I], Within));
  Result.resize(X.size(), Zero);
  return Result;
}

} // namespace modfold
