// The blocks between a branch and the place where all its ways meet again.

#ifndef MODFOLD_PREPARE_REPAIR_ARMS_H
#define MODFOLD_PREPARE_REPAIR_ARMS_H

#include "modfold/Prepare/Repair/Speculation.h"

namespace llvm {
class PostDominatorTree;
} // namespace llvm

namespace modfold {

/// An arm is one block, or a loop, which is named by its header. The loop has a
/// fixed length, unless the runner goes on trust. The arms are entered only
/// from Head, and left only for Merge.
class Arms {
public:
  explicit Arms(Speculation &Runner) : Runner(&Runner) {}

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

  /// Puts the arms in a line, and turns their phis into selects. On trust, an
  /// arm is still skipped if the branches that are not \p Secret rule it out.
  void linearise(const llvm::SmallPtrSetImpl<llvm::BasicBlock *> &Secret);
  /// Then carries out the Steps, each with the condition of its arm.
  void speculate();
  /// Those conditions, of which few are used.
  void listLeftovers(llvm::SmallVectorImpl<llvm::WeakTrackingVH> &Values) const;

  Speculation *Runner;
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
    llvm::BasicBlock *Tail = Tails.lookup(Arm);
    return Tail ? Tail : Arm;
  }
  void addTail(llvm::BasicBlock *Arm, llvm::BasicBlock *Tail);
  llvm::SmallVector<Way, 2> waysFrom(llvm::BasicBlock &Block);
  llvm::Value *selectFor(llvm::IRBuilderBase &B, llvm::PHINode &Phi,
                         llvm::ArrayRef<llvm::BasicBlock *> Earlier);
  using ConditionMap = llvm::DenseMap<llvm::BasicBlock *, llvm::WeakTrackingVH>;
  llvm::Value *conditionFor(llvm::IRBuilderBase &B, llvm::BasicBlock *Next,
                            llvm::ArrayRef<llvm::BasicBlock *> Earlier,
                            bool IsPublic);
  void enter(llvm::BasicBlock *Next,
             llvm::ArrayRef<llvm::BasicBlock *> Earlier);
  void guard(llvm::BasicBlock *Arm, llvm::BasicBlock *Before);

  /// Head, and then each arm after those that lead to it.
  llvm::SmallVector<llvm::BasicBlock *> Order;
  llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *> ArmOf;
  /// The edges that leave each loop, all for one block.
  llvm::MapVector<llvm::BasicBlock *, llvm::SmallVector<llvm::Loop::Edge, 1>>
      Exits;
  /// The block that ends an arm, and runs even if the rest is skipped.
  llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *> Tails;
  /// The arms whose ways all count as taken, as far as anyone may know.
  llvm::SmallPtrSet<llvm::BasicBlock *, 8> Hidden;
  llvm::DenseMap<llvm::BasicBlock *, llvm::SmallVector<Way, 2>> Ways;
  /// Whether the source runs an arm, and whether it may for some secret.
  ConditionMap Conditions, Reachable;
};

} // namespace modfold

#endif
