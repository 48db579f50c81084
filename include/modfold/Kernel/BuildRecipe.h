// Chooses the steps by which a kernel meets its specification.

#ifndef MODFOLD_KERNEL_BUILDRECIPE_H
#define MODFOLD_KERNEL_BUILDRECIPE_H

#include "modfold/Kernel/FullRadix.h"

namespace modfold {

/// How a target holds numbers, and what it pays for operations on them.
struct Pricing {
  /// By default, a machine with two carry flags.
  Pricing(unsigned WordBits, Scanning Order = Scanning::InterleavedRows,
          word::Prices Each = {})
      : WordBits(WordBits), LimbBits(WordBits), Order(Order), Each(Each) {}
  /// In reduced radix.
  Pricing(unsigned WordBits, unsigned LimbBits, word::Prices Each)
      : WordBits(WordBits), LimbBits(LimbBits), Each(Each) {}

  word::Program represent(const Recipe &R) const;

  unsigned WordBits, LimbBits;
  Scanning Order = Scanning::Columns;
  word::Prices Each;
};

/// The cheapest recipe found for \p Spec. Every well-formed specification has
/// one.
Recipe buildRecipe(const KernelSpec &Spec, const Pricing &On);

inline unsigned estimateCost(const Recipe &R, const Pricing &On) {
  return On.represent(R).cost(On.Each);
}

} // namespace modfold

#endif
