#include "modfold/Lower/Freezes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace modfold {

/// Whether \p V, without its flags, is well defined if its operands are.
static bool passesOn(const Value *V, const BasicBlock &Block) {
  const auto *I = dyn_cast<Instruction>(V);
  return I && I->getParent() == &Block &&
         isa<BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst>(I) &&
         !canCreateUndefOrPoison(cast<Operator>(I),
                                 /*ConsiderFlagsAndMetadata=*/false);
}

static void freezeIn(BasicBlock &Block, Value *Root) {
  auto *Definition = dyn_cast<Instruction>(Root);
  BasicBlock::iterator At = Definition && Definition->getParent() == &Block
                                ? *Definition->getInsertionPointAfterDef()
                                : Block.getFirstInsertionPt();
  auto *Frozen = new FreezeInst(Root, "", At);
  for (Instruction &Later : make_range(At, Block.end()))
    Later.replaceUsesOfWith(Root, Frozen);
}

void freezeRoots(BasicBlock &Block) {
  // The roots of a condition are often addresses, which must stay transparent.
  SmallVector<Instruction *> Freezes;
  for (Instruction &I : Block)
    if (isa<FreezeInst>(I) && I.getType()->getScalarSizeInBits() > 1)
      Freezes.push_back(&I);
  SetVector<Value *> Reached(Freezes.begin(), Freezes.end());
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    if (passesOn(Reached[Next], Block)) {
      auto *I = cast<Instruction>(Reached[Next]);
      I->dropPoisonGeneratingAnnotations();
      Reached.insert(I->op_begin(), I->op_end());
    }
  for (Value *V : Reached)
    if (!passesOn(V, Block) && !isGuaranteedNotToBeUndefOrPoison(V))
      freezeIn(Block, V);
  for (Instruction *Freeze : Freezes) {
    Freeze->replaceAllUsesWith(Freeze->getOperand(0));
    Freeze->eraseFromParent();
  }
}

} // namespace modfold
