// Only addresses are compared, so nothing is learnt about a secret modulus.

#include "modfold/Lower/RunTime/Reloads.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/IR/Loops.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace modfold {

std::optional<ReloadedModulus> ReloadedModulus::find(Value *Modulus,
                                                     Instruction &Place,
                                                     const LoopInfo &Loops,
                                                     AAResults &Aliases) {
  ReloadedModulus Found;
  // A loop's version for odd moduli sets the lowest bit.
  if (Value *Given;
      match(lowBitsOf(Modulus).Source, m_Or(m_Value(Given), m_One())))
    Modulus = Given;
  Found.Load = dyn_cast<LoadInst>(lowBitsOf(Modulus).Source);
  if (!Found.Load || !Found.Load->isSimple() ||
      !nothingWritesBetween(*Found.Load, Place) ||
      Place.getFunction()->hasOptSize() || Place.getFunction()->hasOptNone())
    return std::nullopt;
  const Loop *Outermost = nullptr;
  for (const Loop *L = Loops.getLoopFor(Place.getParent());
       L && L->hasLoopInvariantOperands(Found.Load) && L->getLoopPreheader();
       L = L->getParentLoop())
    Outermost = L;
  if (!Outermost)
    return std::nullopt;

  Found.Entry = Outermost->getLoopPreheader()->getTerminator();
  MemoryLocation Home = acrossIterations(*Found.Load, *Outermost);
  for (BasicBlock *Block : Outermost->blocks())
    for (Instruction &I : *Block) {
      if (!I.mayWriteToMemory() || !isModSet(Aliases.getModRefInfo(&I, Home)))
        continue;
      if (I.isEHPad())
        return std::nullopt;
      Found.Writers.emplace_back(&I, Loops.getLoopFor(Block) ==
                                         Loops.getLoopFor(Place.getParent()));
    }
  return Found;
}

static Value *overlaps(IRBuilderBase &B, Instruction &Writer, LoadInst &Load) {
  auto *Store = dyn_cast<StoreInst>(&Writer);
  if (!Store || !Store->isSimple() || Store->getAccessType()->isScalableTy() ||
      Store->getPointerAddressSpace() || Load.getPointerAddressSpace())
    return B.getTrue();
  const DataLayout &DL = Load.getDataLayout();
  auto EndsAfter = [&](Instruction *X, Instruction *Y) {
    Value *Size = B.getInt32(DL.getTypeStoreSize(getLoadStoreType(X)));
    return B.CreateICmpUGT(B.CreatePtrAdd(getLoadStorePointerOperand(X), Size),
                           getLoadStorePointerOperand(Y));
  };
  Value *Reaches = EndsAfter(Store, &Load);
  return B.CreateAnd(Reaches, EndsAfter(&Load, Store));
}

void ReloadedModulus::watchWriters() {
  IRBuilder<> B(&Load->getFunction()->getEntryBlock().front());
  IsStale = B.CreateAlloca(B.getInt1Ty());
  B.SetInsertPoint(Entry);
  B.CreateStore(B.getTrue(), IsStale);
  for (auto [Writer, IsCompared] : Writers) {
    B.SetInsertPoint(Writer);
    Value *Hits = IsCompared ? overlaps(B, *Writer, *Load) : B.getTrue();
    if (!isa<Constant>(Hits))
      Hits = B.CreateOr(B.CreateLoad(B.getInt1Ty(), IsStale), Hits);
    B.CreateStore(Hits, IsStale);
  }
}

void ReloadedModulus::guard(Instruction &Place) {
  assert(IsStale && "the writers are watched first");
  IRBuilder<> B(&Place);
  Instruction *End = SplitBlockAndInsertIfThen(
      B.CreateFreeze(B.CreateLoad(B.getInt1Ty(), IsStale)), &Place,
      /*Unreachable=*/false,
      MDBuilder(B.getContext()).createBranchWeights(1, 15));
  First = End->getParent();
  After = Place.getParent();
  Place.moveBefore(*First, End->getIterator());
  B.SetInsertPoint(End);
  B.CreateStore(B.getFalse(), IsStale);
}

void ReloadedModulus::keepResults() {
  SetVector<BasicBlock *> Guarded;
  Guarded.insert(First);
  for (unsigned Next = 0; Next < Guarded.size(); ++Next)
    for (BasicBlock *Block : successors(Guarded[Next]))
      if (Block != After)
        Guarded.insert(Block);
  SmallVector<Instruction *> Results;
  for (BasicBlock *Block : Guarded)
    for (Instruction &I : *Block)
      if (any_of(I.users(), [&](User *U) {
            return !Guarded.contains(cast<Instruction>(U)->getParent());
          }))
        Results.push_back(&I);

  // A phi after the guarded blocks, fed round the loop, stands for each result.
  Function &F = *First->getParent();
  SmallVector<AllocaInst *> Slots = {IsStale};
  for (Instruction *I : Results) {
    IRBuilder<> B(IsStale);
    AllocaInst *Slot = Slots.emplace_back(B.CreateAlloca(I->getType()));
    B.SetInsertPoint(Entry);
    B.CreateStore(Constant::getNullValue(I->getType()), Slot);
    B.SetInsertPoint(After, After->getFirstInsertionPt());
    I->replaceUsesWithIf(B.CreateLoad(I->getType(), Slot), [&](Use &U) {
      return !Guarded.contains(cast<Instruction>(U.getUser())->getParent());
    });
    B.SetInsertPoint(*I->getInsertionPointAfterDef());
    B.CreateStore(I, Slot);
  }
  DominatorTree DT(F);
  PromoteMemToReg(Slots, DT);
}

} // namespace modfold
