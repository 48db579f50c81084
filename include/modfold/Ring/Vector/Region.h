// The kernel calls of one modulus in one block that could become a single piece
// of vector code, and what must move to make room for it. Finding a region
// changes no IR.
//
// Only a kernel call is ever replaced, and only by a congruent value within its
// own limit. Any other instruction that outside code needs stays as it is, so
// nothing outside can tell the difference.

#ifndef MODFOLD_RING_VECTOR_REGION_H
#define MODFOLD_RING_VECTOR_REGION_H

#include "modfold/Math/KernelSpec.h"
#include "modfold/Ring/Vector/RingGraph.h"

namespace llvm {
class AAResults;
class BasicBlock;
class CallInst;
class Function;
class Instruction;
} // namespace llvm

namespace modfold::lanes {

/// A bound on the unsigned integer \p V.
BigInt upperBound(const llvm::Value *V);

/// The block from which a loop of the one block \p Block is entered, or null.
llvm::BasicBlock *enteringBlock(llvm::BasicBlock &Block);

/// A kernel call whose result is needed as an integer.
struct RegionExit {
  llvm::CallInst *Call;
  Combination Value;
  bool AfterLoop;
};

struct Region {
  RingGraph Graph;
  llvm::BasicBlock *Block;
  /// When the block is a whole loop, its other predecessor.
  llvm::BasicBlock *Entering = nullptr;
  /// The vector code goes right after this.
  llvm::Instruction *Last = nullptr;

  /// Every instruction that the graph describes.
  std::vector<llvm::Instruction *> Members;
  std::vector<RegionExit> Exits;
  /// The members that vector code makes needless, exits included.
  std::vector<llvm::Instruction *> Replaced;
  /// What must follow the vector code in the block, and after the loop.
  std::vector<llvm::Instruction *> Postponed, AfterLoop;

  std::vector<unsigned> neededNodes() const;
};

/// Whether \p Spec settles a modulus and an R that lanes can work with.
bool canSeedRegion(const KernelSpec &Spec);

/// The region around \p Seed, out of the kernel calls for which \p IsFree
/// holds.
Region findRegion(llvm::CallInst &Seed,
                  llvm::function_ref<bool(llvm::Instruction *)> IsFree,
                  llvm::AAResults &Aliases);

} // namespace modfold::lanes

#endif
