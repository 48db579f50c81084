// Brings a value within a kernel's limit by the cheapest series of reductions.

#ifndef MODFOLD_KERNEL_SETTLE_H
#define MODFOLD_KERNEL_SETTLE_H

#include "modfold/Kernel/BuildRecipe.h"
#include "modfold/Kernel/RecipeBuilder.h"

namespace modfold {

/// An unfinished recipe, in which Value is congruent to the kernel's sum.
struct Draft {
  RecipeBuilder Builder;
  unsigned Value;
};

/// Finishes whichever of \p Drafts ends up cheapest, using the reductions that
/// the method of \p Spec allows.
Recipe settle(llvm::ArrayRef<Draft> Drafts, const KernelSpec &Spec,
              const Pricing &On);

/// The shapes worth trying on values up to \p Max, which is at least \p M. The
/// first leaves a remainder below 2 * M.
llvm::SmallVector<BarrettShape>
barrettShapes(const BigInt &Max, const BigInt &M, unsigned LimbBits);

/// The multiple of \p M whose subtraction comes nearest to halving \p Max.
BigInt halving(const BigInt &Max, const BigInt &M);

} // namespace modfold

#endif
