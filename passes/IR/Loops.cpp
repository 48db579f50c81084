#include "modfold/IR/Loops.h"

using namespace llvm;

namespace modfold {

static MDNode *keepRolled(LLVMContext &C) {
  Metadata *Off = ConstantAsMetadata::get(ConstantInt::getFalse(C));
  MDNode *Loop = MDNode::getDistinct(
      C,
      {nullptr, MDNode::get(C, MDString::get(C, "llvm.loop.unroll.disable")),
       MDNode::get(C, {MDString::get(C, "llvm.loop.vectorize.enable"), Off})});
  Loop->replaceOperandWith(0, Loop);
  return Loop;
}

void moveTo(IRBuilderBase &B, Instruction *Before) {
  DebugLoc Location = B.getCurrentDebugLocation();
  B.SetInsertPoint(Before);
  B.SetCurrentDebugLocation(Location);
}

LoopState emitLoop(IRBuilderBase &B, Value *Begin, Value *End,
                   const LoopState &Initial, LoopBody Body) {
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *After = Before->splitBasicBlock(B.GetInsertPoint(), "done");
  auto *Header =
      BasicBlock::Create(B.getContext(), "test", After->getParent(), After);
  auto *First =
      BasicBlock::Create(B.getContext(), "body", After->getParent(), After);
  Before->getTerminator()->setSuccessor(0, Header);

  B.SetInsertPoint(Header);
  auto Carry = [&](Value *Start) {
    PHINode *Phi = B.CreatePHI(Start->getType(), 2);
    Phi->addIncoming(Start, Before);
    return Phi;
  };
  PHINode *Index = Carry(Begin);
  LoopState State(map_range(Initial, Carry));
  B.CreateCondBr(B.CreateICmpULT(Index, End), First, After);

  B.SetInsertPoint(First);
  Instruction *Back = B.CreateBr(Header);
  Back->setMetadata(LLVMContext::MD_loop, keepRolled(B.getContext()));
  moveTo(B, Back);
  LoopState Next = Body(Index, State);
  Index->addIncoming(B.CreateNUWAdd(Index, ConstantInt::get(End->getType(), 1)),
                     Back->getParent());
  for (auto [Phi, Value] : zip_equal(State, Next))
    cast<PHINode>(Phi)->addIncoming(Value, Back->getParent());
  moveTo(B, &After->front());
  return State;
}

} // namespace modfold
