#include "modfold/Vector/Packs/Rotate.h"
#include "modfold/IR/Operations.h"
#include "modfold/Vector/Packs/Stretch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace modfold {

/// Keeps the search linear in the length of the block.
static constexpr unsigned MaxCandidates = 8;

/// The most products that wait for each other in one iteration, if \p Moved
/// were rotated.
static unsigned depthOf(BasicBlock &Block, const CallInst *Moved) {
  DenseMap<const Value *, unsigned> Levels;
  unsigned Depth = 0;
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.end())) {
    if (&I == Moved)
      continue;
    unsigned Level = 0;
    for (Value *Operand : I.operands())
      Level = std::max(Level, Levels.lookup(Operand));
    if (mayBePacked(&I))
      for (const Term &T : ringOp(&I)->Terms)
        for (unsigned Factor : T.Factors)
          Level =
              std::max<unsigned>(Level, Levels.lookup(I.getOperand(Factor)) +
                                            T.Factors.size() - 1);
    Depth = std::max(Depth, Levels[&I] = Level);
  }
  if (Moved)
    for (Value *Factor : Moved->args())
      Depth = std::max(
          Depth, Levels.lookup(Factor->DoPHITranslation(&Block, &Block)) + 1);
  return Depth;
}

std::optional<Rotation> Rotation::apply(BasicBlock &Block) {
  BasicBlock *Entering = enteringBlock(Block);
  if (!Entering)
    return std::nullopt;
  auto IsPhi = [&](Value *V) {
    return isa<PHINode>(V) && cast<PHINode>(V)->getParent() == &Block;
  };
  SmallVector<CallInst *> Candidates;
  for (Instruction &I : Block)
    if (productsIn(&I) && all_of(cast<CallInst>(I).args(), IsPhi) &&
        Candidates.size() < MaxCandidates)
      Candidates.push_back(cast<CallInst>(&I));
  unsigned Depth = depthOf(Block, nullptr);
  auto *Found = find_if(
      Candidates, [&](CallInst *Call) { return depthOf(Block, Call) < Depth; });
  if (Found == Candidates.end())
    return std::nullopt;

  // With a block of its own, the first product is in no other's stretch.
  Entering = SplitEdge(Entering, &Block);
  CallInst &Product = **Found;
  Rotation Done{IRBuilder<>(&Block.front()).CreatePHI(Product.getType(), 2),
                Product.getNextNode(), SmallVector<Value *, 2>(Product.args())};
  for (BasicBlock *From : {Entering, &Block}) {
    auto *Copy = cast<CallInst>(Product.clone());
    for (Use &Factor : Copy->args())
      Factor = Factor->DoPHITranslation(&Block, From);
    Copy->insertBefore(*From, From->getTerminator()->getIterator());
    Done.Carried->addIncoming(Copy, From);
  }
  Product.replaceAllUsesWith(Done.Carried);
  Product.eraseFromParent();
  return Done;
}

void Rotation::undo() const {
  BasicBlock &Block = *Carried->getParent();
  auto *First = cast<CallInst>(Carried->getIncomingValue(0));
  auto *Product = cast<CallInst>(Carried->getIncomingValue(1));
  for (auto [Operand, Factor] : zip(Product->args(), Factors))
    Operand = Factor;
  Product->moveBefore(Block, Next->getIterator());
  Carried->replaceAllUsesWith(Product);
  Carried->eraseFromParent();
  First->eraseFromParent();
}

} // namespace modfold
