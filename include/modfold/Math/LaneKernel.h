// A straight-line program on the 64-bit values of one vector lane, with the
// claim that it makes. Every lane of a vector runs the same program.

#ifndef MODFOLD_MATH_LANEKERNEL_H
#define MODFOLD_MATH_LANEKERNEL_H

#include "modfold/Math/Interval.h"
#include "modfold/Math/KernelSpec.h"
#include <vector>

namespace modfold::lanes {

/// The multiplier reads this many bits of each input, and yields this many.
constexpr unsigned MultiplierBits = 52;

enum class LaneOp {
  /// The next limb of the operands.
  Input,
  /// Immediate.
  Constant,
  /// A + B and A * B, modulo 2^64.
  Add,
  Multiply,
  /// The bits of A below Immediate, and those from Immediate up.
  Low,
  High,
  /// C plus one half of A * B: vpmadd52luq and vpmadd52huq.
  AddLowProduct,
  AddHighProduct,
};

/// A, B and C are the indices of earlier instructions.
struct LaneInstruction {
  LaneOp Op;
  unsigned A = 0, B = 0, C = 0;
  uint64_t Immediate = 0;
};

/// The numbers whose limb I weighs 2^(Radix * I) and lies in Limbs[I].
struct LaneFormat {
  unsigned Radix = 0;
  llvm::SmallVector<Interval, 0> Limbs;

  bool contains(const LaneFormat &Other) const;
  LaneFormat hull(const LaneFormat &Other) const;
  /// The greatest such number.
  BigInt max() const;
};

/// For all operands in their formats, the outputs are in the result's format
/// and are congruent to the sum of the terms, where R is 2^RBits.
struct LaneKernel {
  BigInt Modulus;
  unsigned RBits = 0;
  llvm::SmallVector<LaneFormat, 2> Operands;
  llvm::SmallVector<Term, 2> Terms;
  LaneFormat Result;

  std::vector<LaneInstruction> Code;
  llvm::SmallVector<unsigned> Outputs;

  /// Does what the hardware would, overflows included.
  llvm::SmallVector<uint64_t> run(llvm::ArrayRef<uint64_t> Inputs) const;
};

/// Why the kernel's claim cannot be proved, or nothing if it holds.
std::optional<std::string> findFlaw(const LaneKernel &Kernel);

/// Rough times, in quarters of a cycle.
struct LaneCost {
  /// If nothing waited for its inputs.
  unsigned Work = 0;
  /// From the last input to the last output.
  unsigned Latency = 0;
};

LaneCost estimateCost(const LaneKernel &Kernel);

} // namespace modfold::lanes

#endif
