// Between blocks, the back end takes a vector apart into scalar registers,
// unless its lanes have a usual width.

#include "modfold/Analysis/Channels.h"
#include "modfold/Lower/Lanes/Lanes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace modfold {

void roundLanesBetweenBlocks(Function &F) {
  MapVector<Instruction *, Value *> Rounded;
  for (Instruction *I : make_pointer_range(instructions(F)))
    if (unsigned Bits = I->getType()->getScalarSizeInBits();
        I->getType()->isVectorTy() && I->getType()->isIntOrIntVectorTy() &&
        !isPowerOf2_32(Bits) && !I->isTerminator() && pointAfter(I) &&
        all_of(I->uses(), hasRoom) && all_of(I->operands(), hasRoom)) {
      Type *Ty = I->getType()->getWithNewBitWidth(PowerOf2Ceil(Bits));
      Rounded[I] = isa<PHINode>(I)
                       ? IRBuilder<>(I).CreatePHI(Ty, 2)
                       : IRBuilder<>(pointAfter(I)).CreateZExt(I, Ty);
    }
  // A switch may have several edges to one block, and they must agree.
  DenseMap<std::pair<Value *, Instruction *>, Value *> Casts;
  auto Cast = [&](Value *V, Type *Ty, const Use &For) {
    Value *&Made = Casts[{V, pointOfUse(For)}];
    IRBuilder<> B(pointOfUse(For));
    if (!Made)
      Made = V->getType()->getScalarSizeInBits() < Ty->getScalarSizeInBits()
                 ? B.CreateZExt(V, Ty)
                 : B.CreateTrunc(V, Ty, "", /*IsNUW=*/true);
    return Made;
  };
  for (auto [I, Round] : Rounded)
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (auto [From, Input] : zip(Phi->blocks(), Phi->incoming_values())) {
        Value *Given = Rounded.lookup(dyn_cast<Instruction>(Input));
        cast<PHINode>(Round)->addIncoming(
            Given ? Given : Cast(Input, Round->getType(), Input), From);
      }
  for (auto [I, Round] : Rounded)
    for (Use &U : make_early_inc_range(I->uses()))
      if (isa<PHINode>(I) || pointOfUse(U)->getParent() != I->getParent())
        U = Cast(Round, I->getType(), U);
  SmallVector<WeakTrackingVH> Unused;
  for (auto [I, Round] : Rounded)
    Unused.append({I, Round});
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
}

} // namespace modfold
