// Sums of numbers whose limbs are loose: each has a word to itself, and may be
// longer than the radix, so that no carry waits for another.

#ifndef MODFOLD_MATH_LOOSESUM_H
#define MODFOLD_MATH_LOOSESUM_H

#include "modfold/Math/Interval.h"
#include "modfold/Math/KernelSpec.h"
#include "llvm/ADT/STLExtras.h"

namespace modfold {

/// The numbers whose limb I weighs 2^(Radix * I) and lies in Limbs[I].
struct LimbFormat {
  unsigned Radix = 0;
  llvm::SmallVector<Interval, 0> Limbs;

  bool contains(const LimbFormat &Other) const {
    return Radix == Other.Radix &&
           std::equal(Limbs.begin(), Limbs.end(), Other.Limbs.begin(),
                      Other.Limbs.end(), std::mem_fn(&Interval::contains));
  }
  LimbFormat hull(const LimbFormat &Other) const {
    LimbFormat Both{Radix, {}};
    for (auto [A, B] : llvm::zip_equal(Limbs, Other.Limbs))
      Both.Limbs.push_back(A.hull(B));
    return Both;
  }
  /// The greatest such number.
  BigInt max() const {
    BigInt Max;
    for (const Interval &Limb : llvm::reverse(Limbs))
      Max = (Max << Radix) + Limb.Max;
    return Max;
  }
};

/// For all operands in their formats, the result is in its own, and is
/// congruent to the sum of the terms. A modulus of zero asks for equality.
struct LooseSum {
  BigInt Modulus;
  /// R is 2^RBits.
  unsigned RBits = 0;
  llvm::SmallVector<Term, 2> Terms;
  llvm::SmallVector<LimbFormat, 2> Operands;
  LimbFormat Result;
};

} // namespace modfold

#endif
