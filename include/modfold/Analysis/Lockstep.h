// A loop around other loops, whose iterations all take the same way through its
// body. Many of them can then go through each block together.

#ifndef MODFOLD_ANALYSIS_LOCKSTEP_H
#define MODFOLD_ANALYSIS_LOCKSTEP_H

#include "modfold/Analysis/Obstacle.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/PassManager.h"

namespace modfold {

/// A value is the same in all iterations, or advances by equal steps, or else
/// is data, of which each lane has its own. The only stores are in the last
/// block.
struct Lockstep {
  static Attempt<Lockstep> of(llvm::Loop &L, llvm::FunctionAnalysisManager &AM);

  /// What each iteration adds to \p V, which is no data.
  int64_t stepOf(llvm::Value *V) const { return Steps.lookup(V); }
  bool isData(const llvm::Value *V) const { return Data.contains(V); }

  /// Each block comes after those that dominate it.
  llvm::SmallVector<llvm::BasicBlock *> Blocks;
  llvm::SmallPtrSet<const llvm::Value *, 32> Data;
  llvm::DenseMap<llvm::Value *, int64_t> Steps;
  llvm::SmallVector<llvm::StoreInst *> Stores;
  /// The loads that go ahead of the stores of earlier iterations, and are not
  /// known to miss them.
  llvm::SmallVector<llvm::LoadInst *> Exposed;
};

/// Whether \p I reads or writes an integer that a vector can hold.
bool isPlainAccess(const llvm::Instruction &I);

} // namespace modfold

#endif
