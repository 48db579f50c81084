// The blocks between a branch and the place where all its ways meet again.

#ifndef MODFOLD_PREPARE_REPAIR_ARMS_H
#define MODFOLD_PREPARE_REPAIR_ARMS_H

#include "modfold/Prepare/Repair/Speculation.h"

namespace llvm {
class PostDominatorTree;
} // namespace llvm

namespace modfold {

/// An arm is one block, or a loop of fixed length, which is named by its
/// header. The arms are entered only from Head, and left only for Merge.
class Arms {
public:
  /// Head is \p Branch, or an earlier block if a && or a || leads into the arms
  /// from there. \p Admits, if any, must accept each instruction.
  Obstacle find(llvm::BasicBlock &Branch, LoopFacts &Facts,
                const llvm::PostDominatorTree &PDT,
                llvm::function_ref<bool(llvm::Instruction &)> Admits);
  /// Null for a block outside.
  llvm::BasicBlock *armOf(llvm::BasicBlock *Block) const {
    return ArmOf.lookup(Block);
  }
  bool hasLoop() const { return !Exits.empty(); }

  /// Puts the arms in a line, and turns their phis into selects.
  void linearise();
  /// Then carries out the Steps, each with the condition of its arm.
  void speculate(Speculation &Runner);
  /// Those conditions, of which few are used.
  void listLeftovers(llvm::SmallVectorImpl<llvm::WeakTrackingVH> &Values) const;

  llvm::BasicBlock *Head = nullptr, *Merge = nullptr;
  llvm::SmallSetVector<llvm::BasicBlock *, 8> Blocks;
  llvm::SmallVector<Precaution, 0> Steps;
  bool BreaksRestrict = false;

private:
  /// The first way whose condition holds is taken. The last has none.
  struct Way {
    llvm::Value *Condition;
    llvm::BasicBlock *To;
  };

  Obstacle collect(const llvm::PostDominatorTree &PDT,
                   llvm::function_ref<bool(llvm::Instruction &)> Admits);
  Obstacle sort(LoopFacts &Facts);
  llvm::BasicBlock *lastOf(llvm::BasicBlock *Arm) const {
    auto Found = Exits.find(Arm);
    return Found == Exits.end() ? Arm : Found->second.first;
  }
  llvm::SmallVector<Way, 2> waysFrom(llvm::BasicBlock &Block);
  llvm::Value *selectFor(llvm::IRBuilderBase &B, llvm::PHINode &Phi,
                         llvm::ArrayRef<llvm::BasicBlock *> Earlier);
  void enter(llvm::BasicBlock *Next,
             llvm::ArrayRef<llvm::BasicBlock *> Earlier);

  /// Head, and then each arm after those that lead to it.
  llvm::SmallVector<llvm::BasicBlock *> Order;
  llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *> ArmOf;
  /// The edge that leaves each loop.
  llvm::MapVector<llvm::BasicBlock *,
                  std::pair<llvm::BasicBlock *, llvm::BasicBlock *>>
      Exits;
  llvm::DenseMap<llvm::BasicBlock *, llvm::SmallVector<Way, 2>> Ways;
  llvm::DenseMap<llvm::BasicBlock *, llvm::WeakTrackingVH> Conditions;
};

} // namespace modfold

#endif
