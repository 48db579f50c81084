// A run-time modulus is prepared once only if it is one value, which is ready
// before the arithmetic that it reduces.

#include "modfold/IR/Wide.h"
#include "modfold/Prepare/Prepare.h"
#include "modfold/Target/Target.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

LowBits significantBits(Value *V, const DataLayout &DL) {
  LowBits Low = lowBitsOf(V);
  Low.Bits = std::min(activeBits(Low.Source, DL), Low.Bits);
  return Low;
}

/// The load of the modulus, if \p I is a wide remainder by one from memory.
static LoadInst *modulusLoad(Instruction &I) {
  if (I.getOpcode() != Instruction::URem || !isWide(&I) || isDividedByLLVM(I))
    return nullptr;
  auto *Load = dyn_cast<LoadInst>(lowBitsOf(I.getOperand(1)).Source);
  return Load && Load->isSimple() ? Load : nullptr;
}

static void raiseLoad(LoadInst &Load, AAResults &Aliases) {
  SmallVector<Instruction *> Moving = {&Load};
  Instruction *Top = &Load;
  for (Instruction *I = Load.getPrevNode(); I; I = I->getPrevNode()) {
    bool IsNeeded = any_of(Moving, [&](Instruction *User) {
      return is_contained(User->operands(), I);
    });
    if (IsNeeded && isa<GetElementPtrInst>(I))
      Moving.push_back(I);
    else if (IsNeeded || isa<PHINode, AllocaInst>(I) || I->isEHPad() ||
             !isGuaranteedToTransferExecutionToSuccessor(I) ||
             isModSet(Aliases.getModRefInfo(I, MemoryLocation::get(&Load))))
      break;
    else if (auto *Store = dyn_cast<StoreInst>(I);
             Store && isWide(Store->getValueOperand()))
      Top = I;
  }
  for (Instruction *I : reverse(Moving))
    if (Top->comesBefore(I))
      I->moveBefore(*Top->getParent(), Top->getIterator());
}

void raiseModuli(Function &F, AAResults &Aliases) {
  SmallSetVector<LoadInst *, 4> Loads;
  for (Instruction &I : instructions(F))
    if (LoadInst *Load = modulusLoad(I))
      Loads.insert(Load);
  for (LoadInst *Load : Loads)
    raiseLoad(*Load, Aliases);
}

void unifyModuli(Function &F) {
  const DataLayout &DL = F.getParent()->getDataLayout();
  MapVector<std::pair<Value *, unsigned>, Value *> Moduli;
  SmallVector<WeakTrackingVH> Unused;
  for (Instruction &I : instructions(F)) {
    if (I.getOpcode() != Instruction::URem || !isWide(&I))
      continue;
    auto [Source, Bits] = significantBits(I.getOperand(1), DL);
    if (pointAfter(Source))
      Moduli.insert({{Source, Bits}, nullptr});
  }
  if (Moduli.empty())
    return;

  SmallVector<Instruction *> Copies;
  for (Instruction &I : instructions(F))
    if (isWide(&I) && !I.use_empty() && lowBitsOf(&I).Source != &I)
      Copies.push_back(&I);
  for (Instruction *I : Copies) {
    auto [Source, Bits] = significantBits(I, DL);
    auto *It = Moduli.find({Source, Bits});
    if (It == Moduli.end())
      continue;
    IRBuilder<> B(pointAfter(Source));
    if (!It->second)
      It->second = B.CreateTrunc(Source, B.getIntNTy(Bits));
    B.SetInsertPoint(I);
    I->replaceAllUsesWith(B.CreateZExt(It->second, I->getType()));
    Unused.emplace_back(I);
  }
  // A source with leading zeros is itself such a copy.
  for (auto [Key, Modulus] : Moduli)
    if (auto [Source, Bits] = Key;
        Modulus && Modulus != Source && Bits == activeBits(Source, DL)) {
      Value *Whole = IRBuilder<>(pointAfter(Modulus))
                         .CreateZExt(Modulus, Source->getType());
      Source->replaceUsesWithIf(
          Whole, [](Use &U) { return !isa<TruncInst>(U.getUser()); });
      Unused.emplace_back(Whole);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

} // namespace modfold
