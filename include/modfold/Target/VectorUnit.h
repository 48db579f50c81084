// Targets whose words are the lanes of a vector. A word program runs on all the
// lanes at once, each with other numbers.

#ifndef MODFOLD_TARGET_VECTORUNIT_H
#define MODFOLD_TARGET_VECTORUNIT_H

#include "modfold/Target/Target.h"

namespace modfold {

struct VectorUnit {
  /// Nothing if the loops of \p F are to stay scalar.
  static std::optional<VectorUnit> of(const llvm::Function &F);

  /// The targets that are worth trying for numbers of \p NumberBits. The first
  /// has limbs that fill their lanes. Zero asks for the field of bytes.
  llvm::SmallVector<const Target *, 2> targetsFor(unsigned NumberBits) const;
  /// The time of an instruction, where that of a scalar one is 1.
  double price() const { return Bits > 256 ? 1.8 : 1.2; }

  /// The length of a register.
  unsigned Bits;
  bool HasIFMA, IsX86;
  /// On x86, whether lanes of 32 bits have a minimum and a product.
  bool HasMinimum;
};

/// For programs on loose limbs. Its limbs are what its multiplier reads.
const Target &looseTarget(const llvm::Function &F);
/// The fewest lanes on which \p F has IFMA, if it has that at all.
unsigned fusedLanes(const llvm::Function &F);
/// The numbers of lanes in which \p F may run such programs on straight-line
/// code, each with the time of its work in percent of the estimate.
llvm::SmallVector<std::pair<unsigned, unsigned>, 2>
packSizes(const llvm::Function &F);

/// Keeps LLVM from splitting vectors of words, or spilling them across cache
/// lines.
void admitVectors(llvm::Function &F, unsigned Lanes);

/// The low and high words of a product of lanes, from their halves. No vector
/// unit multiplies more than 32 bits to their full length.
ValuePair multiplyHalves(llvm::IRBuilderBase &B, llvm::Value *X,
                         llvm::Value *Y);

/// Which lane each lane takes, counting through two vectors.
struct Picks {
  llvm::ArrayRef<int> Lanes;
  /// If this is given and true, they take the others, in the same time.
  llvm::Value *Condition = nullptr;
  llvm::ArrayRef<int> Others;
};
/// Picks alike from each pair of vectors of words.
WordValues permute(llvm::IRBuilderBase &B, llvm::ArrayRef<llvm::Value *> First,
                   llvm::ArrayRef<llvm::Value *> Second, const Picks &Wanted);
/// \p Constants, unknown to LLVM where it would do worse for knowing them.
llvm::Value *hideLanes(llvm::IRBuilderBase &B, llvm::Value *Constants);

} // namespace modfold

#endif
