// One pass of a loop over its arrays, whose addresses can be told beforehand.

#ifndef MODFOLD_PREPARE_VERSIONS_SWEEP_H
#define MODFOLD_PREPARE_VERSIONS_SWEEP_H

#include "modfold/Prepare/Versions/Versions.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// An innermost loop, with the loop around it if that only repeats it at other
/// addresses, as a transform's layer does. Tests then run once for both.
class Sweep {
public:
  /// Nothing unless the only writers are stores that each iteration makes.
  static std::optional<Sweep> of(llvm::Loop &Inner, LoopVersions &Versions);
  /// The same, without the loop around it.
  static std::optional<Sweep> alone(llvm::Loop &Inner, LoopVersions &Versions);
  /// With \p L as the outer loop and no inner one, so its steps may be unknown.
  static std::optional<Sweep> inStrides(llvm::Loop &L, LoopVersions &Versions);

  /// Whether \p I is an ordinary load or store that each iteration makes.
  bool alwaysAccesses(llvm::Instruction &I) const;
  /// Whether the addresses of such an access can be told before \p Before.
  bool canBound(llvm::Instruction &Access, llvm::Instruction *Before) const;
  /// Whether a first iteration is known to write where \p Load always reads.
  bool startsByWriting(llvm::LoadInst &Load) const;
  /// Whether the inner loop of \p Access skips no element.
  bool isDense(llvm::Instruction &Access) const;

  // These write code before the sweep. What they return is right if Holds is.

  /// What \p Access touches in the first run of the inner loop.
  Swath firstRun(llvm::IRBuilderBase &B, llvm::Instruction &Access) const;
  /// The bytes by which each later run has moved up.
  llvm::Value *stride(llvm::IRBuilderBase &B, llvm::Instruction &Access) const;
  /// \p First, together with those later runs.
  Swath repeated(llvm::IRBuilderBase &B, Swath First, llvm::Value *Stride);
  Swath extent(llvm::IRBuilderBase &B, llvm::Instruction &Access);
  /// Requires that the loops are too short for an address to wrap. That goes
  /// without saying unless \p Fixed, loads that the source repeats, tell their
  /// length.
  bool requireShortLoops(llvm::IRBuilderBase &B,
                         llvm::ArrayRef<llvm::LoadInst *> Fixed);
  /// Requires that the guard lets the inner loop run in each iteration.
  void requireEntry(llvm::IRBuilderBase &B);
  void removeGuard();

  llvm::Loop *Outer, *Inner;
  llvm::SmallVector<llvm::StoreInst *> Stores;
  /// The branch that may skip the inner loop.
  llvm::BranchInst *Guard = nullptr;
  llvm::SmallVector<llvm::Value *> Holds;

private:
  Sweep(llvm::Loop &L, LoopVersions &Versions);
  /// How often the outer loop goes back, if each of the pairs is in order.
  struct Count {
    const llvm::SCEV *Again;
    llvm::SmallVector<std::pair<const llvm::SCEV *, const llvm::SCEV *>, 2>
        Orders;
  };
  Count count() const;
  bool canCount() const;
  bool takeInParent();
  /// A formula's value in the first iteration of the outer loop, and its step.
  using Progression = std::pair<const llvm::SCEV *, const llvm::SCEV *>;
  std::optional<Progression> split(const llvm::SCEV *Formula) const;
  std::optional<std::array<Progression, 2>>
  ends(llvm::Instruction &Access) const;
  llvm::Value *expand(llvm::IRBuilderBase &B, const llvm::SCEV *Formula) const;
  llvm::Value *repeats(llvm::IRBuilderBase &B, llvm::Type *Ty);
  llvm::Value *last(llvm::IRBuilderBase &B, llvm::Value *First,
                    llvm::Value *Step);

  llvm::ScalarEvolution *SE;
  llvm::DominatorTree *DT;
};

} // namespace modfold

#endif
