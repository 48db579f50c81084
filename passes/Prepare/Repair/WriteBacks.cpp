#include "modfold/Prepare/Repair/WriteBacks.h"
#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Modes.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace modfold {

/// A repair may write a local variable in any case.
static bool isShared(const Value *Pointer) {
  return !isa<AllocaInst, ConstantData>(getUnderlyingObject(Pointer));
}

void WriteBacks::note(Module &M) {
  if (!mayHaveFieldValues(M))
    return;
  for (Function &F : M)
    for (BasicBlock &Block : F) {
      Instruction *Before = Block.getTerminator();
      for (Instruction &I : reverse(Block)) {
        auto *Store = dyn_cast<StoreInst>(&I);
        auto *Copy = dyn_cast<MemCpyInst>(&I);
        if (I.isAtomic() || I.isVolatile() ||
            (isa<CallBase>(I) && !Copy && !I.isLifetimeStartOrEnd()))
          Before = &I;
        else if (Store || Copy) {
          MemoryLocation Place = Store ? MemoryLocation::get(Store)
                                       : MemoryLocation::getForDest(Copy);
          if (isShared(Place.Ptr) && Place.Size.isPrecise() &&
              !Place.Size.isScalable() && !Block.isEntryBlock())
            Writes.push_back({&I, Before, I.getOperand(Store ? 1 : 0),
                              Place.Size.getValue(),
                              Store ? Store->getAlign()
                                    : Copy->getDestAlign().valueOrOne()});
        }
      }
    }
}

/// A struct has been split into its members by now. The loads whose values were
/// written back are still there, and show how.
void WriteBacks::restore(const Write &Lost) {
  auto *Before = cast<Instruction>(Lost.Before);
  const DataLayout &DL = Before->getDataLayout();
  auto OffsetOf = [&](Instruction &Access) {
    return getLoadStorePointerOperand(&Access)
        ->getPointerOffsetFrom(Lost.Pointer, DL)
        .value_or(-1);
  };
  SmallDenseSet<int64_t> Written;
  for (Instruction &I : *Before->getParent()) {
    if (isa<StoreInst>(I))
      Written.insert(OffsetOf(I));
    // The pointer may lead to a variable whose life ends here.
    if (I.isLifetimeStartOrEnd() &&
        !isa<Argument, GlobalValue>(getUnderlyingObject(Lost.Pointer)))
      return;
  }
  IRBuilder<> B(Before);
  for (Instruction &I : instructions(*Before->getFunction())) {
    bool IsMember = isa<LoadInst>(I) && I.getType()->isSingleValueType() &&
                    !I.getType()->isScalableTy();
    int64_t At = IsMember ? OffsetOf(I) : -1;
    if (At < 0 || At + DL.getTypeStoreSize(I.getType()) > Lost.Bytes ||
        !Written.insert(At).second)
      continue;
    Value *Member =
        At ? B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Lost.Pointer, At)
           : &*Lost.Pointer;
    Align Alignment = commonAlignment(Lost.Alignment, At);
    B.CreateAlignedStore(B.CreateAlignedLoad(I.getType(), Member, Alignment),
                         Member, Alignment);
  }
}

void WriteBacks::restore() {
  for (const Write &Each : std::exchange(Writes, {}))
    if (!Each.Writer && Each.Before && Each.Pointer && isShared(Each.Pointer) &&
        modeOf(*cast<Instruction>(Each.Before)->getFunction()) ==
            Mode::ConstantTime)
      restore(Each);
}

} // namespace modfold
