// Arithmetic modulo one constant in loose limbs, for the lanes of vectors: the
// choice of limbs, and the kernels that work on them.

#ifndef MODFOLD_KERNEL_LANEFIELD_H
#define MODFOLD_KERNEL_LANEFIELD_H

#include "modfold/Math/LooseSum.h"
#include "modfold/Math/WordProgram.h"

namespace modfold::lanes {

/// The bits that a multiplier reads of each input. IFMA's yields either half of
/// the product, and the others yield all of it.
constexpr unsigned FusedBits = 52, HalfWordBits = 32;

/// A number may be scaled by this much with no product.
constexpr int MaxCoefficient = 127;

/// The program that every lane runs, and the sum that it computes. Its
/// additions and plain multiplications wrap.
struct LaneKernel {
  LooseSum Claim;
  word::Program Code;

  const LimbFormat &result() const { return Claim.Result; }
};

/// Rough times, in quarters of a cycle.
struct LaneCost {
  /// If nothing waited for its inputs.
  unsigned Work = 0;
  /// From the last input to the last output.
  unsigned Latency = 0;
};

LaneCost estimateCost(const LaneKernel &Kernel);

struct LaneLayout {
  BigInt Modulus;
  /// R is 2^RBits.
  unsigned RBits;
  unsigned Limbs, Radix;
  /// A reduction cuts the top limb to this many bits. With fewer than Radix,
  /// small sums of products need no reduction of their own.
  unsigned TopBits;
  unsigned MultiplierBits = FusedBits;

  bool isFused() const { return MultiplierBits == FusedBits; }
};

/// A number times a small coefficient, which may differ from lane to lane.
struct Summand {
  LimbFormat Number;
  Interval Coefficient;
};

/// A number is tight when it can enter the multiplier. A kernel is missing if
/// its values would not fit in 64 bits, or its reduction would not converge.
using MaybeKernel = std::optional<LaneKernel>;

LimbFormat tightFormat(const LaneLayout &Layout);
/// Every layout can carry the limbs of this format, and take in an integer of
/// this length.
LimbFormat loosestFormat(const LaneLayout &Layout);
inline unsigned longestEntry(const LaneLayout &Layout) {
  return 2 * Layout.Modulus.bits() + 128;
}

/// From the 64-bit words of a \p Bits-bit integer to a tight number.
MaybeKernel buildEntry(const LaneLayout &Layout, unsigned Bits);
/// From limbs to the words of the same number.
MaybeKernel buildExit(const LaneLayout &Layout, const LimbFormat &Number);
/// From any limbs to a tight number.
MaybeKernel buildCarries(const LaneLayout &Layout, const LimbFormat &Number);
/// From tight numbers to a sum of their products, whose coefficients are 1.
/// Neither this result nor those below are carried.
MaybeKernel buildProducts(const LaneLayout &Layout, llvm::ArrayRef<Term> Terms);
inline MaybeKernel buildProduct(const LaneLayout &Layout, bool IsSquare,
                                bool OverR) {
  return buildProducts(Layout, Term{1, {0, !IsSquare}, OverR});
}
/// The product by a constant \p Factor, in about half the time.
MaybeKernel buildMultiple(const LaneLayout &Layout, const BigInt &Factor);
/// From a coefficient and a number for each summand to their sum.
MaybeKernel buildSum(const LaneLayout &Layout,
                     llvm::ArrayRef<Summand> Summands);
/// For IFMA, the two halves of an exact sum. Its operands are two high halves'
/// worth, a running total of at most \p Max, and the factors of each product.
MaybeKernel buildRow(unsigned Products, const BigInt &Max);
/// Of a sum of summands and its carries.
std::optional<LaneCost> costOfTightSum(const LaneLayout &Layout,
                                       llvm::ArrayRef<Summand> Summands);

/// X / 2^Exponent in [0, M). \p M is odd unless \p Exponent is zero.
BigInt divideByPowerOfTwo(BigInt X, unsigned Exponent, const BigInt &M);
/// The limbs of \p X, of which the top one takes all that remains.
llvm::SmallVector<BigInt> splitLimbs(BigInt X, const LaneLayout &Layout);

/// Tries the layouts that could suit \p Modulus, and takes the cheapest. It
/// lives as long as the thread, and is null if there is none.
const LaneLayout *chooseLayout(const BigInt &Modulus, unsigned RBits,
                               unsigned MultiplierBits);

} // namespace modfold::lanes

#endif
