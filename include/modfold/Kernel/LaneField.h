// Arithmetic modulo one constant in vector lanes: the choice of limbs, and the
// kernels that work on them.

#ifndef MODFOLD_KERNEL_LANEFIELD_H
#define MODFOLD_KERNEL_LANEFIELD_H

#include "modfold/Math/RingOp.h"
#include "modfold/Math/WordProgram.h"

namespace modfold::lanes {

/// The multiplier reads this many bits of each input, and yields this many.
constexpr unsigned MultiplierBits = 52;

/// The program that every lane runs, and the sum that it computes. Its
/// additions and plain multiplications wrap.
struct LaneKernel {
  RingOp Claim;
  word::Program Code;

  const LimbFormat &result() const { return Claim.Result.InLanes; }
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
  /// Every product is divided by 2^RBits.
  unsigned RBits;
  unsigned Limbs, Radix;
  /// A reduction cuts the top limb to this many bits. With fewer than Radix,
  /// small sums of products need no reduction of their own.
  unsigned TopBits;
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

/// From the 64-bit words of a \p Bits-bit integer to a tight number.
MaybeKernel buildEntry(const LaneLayout &Layout, unsigned Bits);
/// From two tight numbers, or one for a square, to their product over R. Its
/// limbs are not carried.
MaybeKernel buildProduct(const LaneLayout &Layout, bool IsSquare);
/// The same for a constant \p Factor, in about half the time.
MaybeKernel buildMultiple(const LaneLayout &Layout, const BigInt &Factor);
/// From a coefficient and a number for each summand to their tight sum.
MaybeKernel buildSum(const LaneLayout &Layout,
                     llvm::ArrayRef<Summand> Summands);
/// The same, but to the 64-bit words of the sum.
MaybeKernel buildExit(const LaneLayout &Layout,
                      llvm::ArrayRef<Summand> Summands);

/// Whichever of these \p Claim asks for.
MaybeKernel buildLaneKernel(const RingOp &Claim);

/// X / 2^Exponent in [0, M). \p M is odd unless \p Exponent is zero.
BigInt divideByPowerOfTwo(BigInt X, unsigned Exponent, const BigInt &M);

/// Tries the layouts that could suit \p Modulus, and takes the cheapest.
std::optional<LaneLayout> chooseLayout(const BigInt &Modulus, unsigned RBits);

} // namespace modfold::lanes

#endif
