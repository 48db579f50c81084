#include "modfold/Prepare/Powers/Emit.h"
#include "modfold/IR/Initialisers.h"
#include "modfold/IR/Loops.h"
#include "modfold/IR/Operations.h"
#include "modfold/IR/Wide.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace modfold {

Value *emitResidue(IRBuilderBase &B, Value *X, const BigInt &M) {
  Type *Ty = B.getIntNTy(std::max({widthOf(X), M.bits(), 2 * NarrowBits}));
  return B.CreateTrunc(B.CreateURem(B.CreateZExt(X, Ty), constantOf(Ty, M)),
                       B.getIntNTy(M.bits()));
}

static Value *emitProduct(IRBuilderBase &B, Value *X, Value *Y,
                          const Power &Like) {
  const BigInt &M = Like.Modulus;
  if (Like.Binary) {
    KernelSpec Spec = *Like.Binary;
    Spec.Terms[0].Factors = {0, X != Y};
    Spec.OperandMax.assign(1 + (X != Y), Spec.Limit);
    return createKernel(B, Spec, ArrayRef({X, Y}).drop_back(X == Y));
  }
  Type *Ty = B.getIntNTy(2 * std::max(M.bits(), NarrowBits));
  Value *Left = B.CreateZExt(X, Ty);
  return emitResidue(B, B.CreateMul(Left, X == Y ? Left : B.CreateZExt(Y, Ty)),
                     M);
}

static Value *emitSquarings(IRBuilderBase &B, Value *X, Value *Count,
                            const Power &Like) {
  return emitCountedLoop(B, Count, {X}, [&](Value *, const LoopState &State) {
    return LoopState{emitProduct(B, State[0], State[0], Like)};
  })[0];
}

/// Values that only the next step reads share the last slot.
static unsigned lastSlot(const AdditionChain &Chain) {
  unsigned LastKept = 0;
  for (auto [Index, Step] : enumerate(Chain.Steps))
    LastKept = std::max(
        {LastKept, Step.Factor, Step.Source == Index ? 0 : Step.Source});
  return LastKept + 1;
}

static Value *emitSteps(IRBuilderBase &B, Value *X, const AdditionChain &Chain,
                        const Power &Like) {
  enum Column { Source, Squarings, Factor, Result, Columns };
  unsigned Last = lastSlot(Chain);
  SmallVector<uint32_t> Rows;
  for (auto [Index, Step] : enumerate(Chain.Steps))
    append_range(Rows,
                 ArrayRef({std::min(Step.Source, Last), Step.Squarings,
                           Step.Factor, std::min<unsigned>(Index + 1, Last)}));
  Function &F = *B.GetInsertBlock()->getParent();
  Constant *Contents = ConstantDataArray::get(B.getContext(), Rows);
  Value *Table = addConstant(*F.getParent(), Contents, "modfold.chain");

  Type *SlotTy = B.getIntNTy(alignTo(widthOf(X), NarrowBits));
  Value *Slots = IRBuilder<>(&F.front(), F.front().begin())
                     .CreateAlloca(ArrayType::get(SlotTy, Last + 1));
  auto Load = [&](Value *Slot) {
    return B.CreateTrunc(
        B.CreateLoad(SlotTy, B.CreateInBoundsGEP(SlotTy, Slots, Slot)),
        X->getType());
  };
  auto Store = [&](Value *Slot, Value *Residue) {
    B.CreateStore(B.CreateZExt(Residue, SlotTy),
                  B.CreateInBoundsGEP(SlotTy, Slots, Slot));
  };

  Store(B.getInt32(0), X);
  Value *Count = B.getInt32(Chain.Steps.size());
  emitCountedLoop(B, Count, {}, [&](Value *Row, const LoopState &) {
    auto Read = [&](Column C) {
      Value *Entry = B.CreateInBoundsGEP(
          ArrayType::get(B.getInt32Ty(), Columns), Table, {Row, B.getInt32(C)});
      return B.CreateLoad(B.getInt32Ty(), Entry);
    };
    Value *Start = Load(Read(Source));
    Value *Squared = emitSquarings(B, Start, Read(Squarings), Like);
    Value *Product = emitProduct(B, Squared, Load(Read(Factor)), Like);
    Store(Read(Result), Product);
    return LoopState();
  });
  return Load(B.getInt32(Last));
}

static Value *emitUnrolled(IRBuilderBase &B, Value *X,
                           const AdditionChain &Chain, const Power &Like) {
  auto Square = [&](Value *Y, unsigned Count) {
    while (Count--)
      Y = emitProduct(B, Y, Y, Like);
    return Y;
  };
  SmallVector<Value *> Powers = {X};
  for (const auto &Step : Chain.Steps)
    Powers.push_back(emitProduct(B, Square(Powers[Step.Source], Step.Squarings),
                                 Powers[Step.Factor], Like));
  return Square(Powers.back(), Chain.FinalSquarings);
}

Value *emitChain(IRBuilderBase &B, Value *X, const AdditionChain &Chain,
                 const Power &Like) {
  // Products of words are short, and a loop around them can then have lanes.
  constexpr unsigned MaxUnrolled = 96;
  if (widthOf(X) <= NarrowBits && Chain.length() <= MaxUnrolled &&
      !B.GetInsertBlock()->getParent()->hasOptSize())
    return emitUnrolled(B, X, Chain, Like);
  if (!Chain.Steps.empty())
    X = emitSteps(B, X, Chain, Like);
  if (Chain.FinalSquarings)
    X = emitSquarings(B, X, B.getInt32(Chain.FinalSquarings), Like);
  return X;
}

} // namespace modfold
