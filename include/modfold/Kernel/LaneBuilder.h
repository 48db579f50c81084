// Writes lane kernels: single instructions, each with its interval, and sums of
// shifted values that can be reduced modulo M.

#ifndef MODFOLD_KERNEL_LANEBUILDER_H
#define MODFOLD_KERNEL_LANEBUILDER_H

#include "modfold/Kernel/LaneField.h"
#include <map>

namespace modfold::lanes {

using LaneValue = word::Word;
using LaneLimbs = word::Number;

/// Leaves out the instructions that intervals show to do nothing.
class LaneBuilder {
public:
  LaneBuilder(const LaneLayout &Layout, llvm::ArrayRef<LimbFormat> Operands,
              llvm::ArrayRef<Term> Terms);

  LaneLimbs operand(unsigned Number) const {
    return Kernel.Code.Operands[Number];
  }
  const Interval &range(LaneValue X) const { return Ranges[X]; }
  const BigInt &max(LaneValue X) const { return Ranges[X].Max; }

  LaneValue constant(const BigInt &X);
  LaneValue zero() const { return word::Zero; }
  LaneValue add(LaneValue A, LaneValue B);
  LaneValue multiply(LaneValue A, LaneValue B);
  LaneValue shiftLeft(LaneValue A, unsigned Bits);
  LaneValue low(LaneValue A, unsigned Bits);
  LaneValue high(LaneValue A, unsigned Bits);
  /// Adds the two halves of A * B to \p Low and \p High, as IFMA does.
  void addProduct(LaneValue &Low, LaneValue &High, LaneValue A, LaneValue B);

  void giveUp() { Failed = true; }
  bool failed() const { return Failed; }
  /// Nothing if a value may overflow, or after giveUp().
  MaybeKernel finish(unsigned Radix, const LaneLimbs &Outputs);

private:
  LaneValue newWord(const Interval &Range);
  LaneValue append(word::Opcode Op, LaneValue A, LaneValue B,
                   const Interval &Range, unsigned Shift = 0);

  LaneKernel Kernel;
  std::vector<Interval> Ranges = {{0, 0}};
  std::map<uint64_t, LaneValue> Constants = {{0, word::Zero}};
  bool Failed = false;
};

/// A sum of unsigned values, each times a power of two that may be negative.
class ColumnSum {
public:
  ColumnSum(LaneBuilder &B, const LaneLayout &Layout) : B(B), Layout(Layout) {}

  /// Adds X * 2^Position.
  void add(LaneValue X, int Position);
  /// Adds X * Y * 2^Position, for inputs that fit the multiplier.
  void addProduct(LaneValue X, LaneValue Y, int Position);
  /// Adds X times the constant with these limbs.
  void addMultiple(LaneValue X, llvm::ArrayRef<BigInt> Limbs);
  /// The limbs of a congruent number, each of at most \p Bits bits, and the top
  /// one of at most \p TopBits.
  LaneLimbs reduce(unsigned Bits, unsigned TopBits);

private:
  LaneValue &at(int Position);
  LaneValue take(int Position);
  bool isOutside(int Position) const;
  void align();
  void carry(int From, int To, unsigned Bits);
  llvm::SmallVector<BigInt> residueLimbs(int Position) const;

  void foldOutside();
  void foldHalves();
  void foldTop(unsigned Bits);

  LaneBuilder &B;
  const LaneLayout &Layout;
  /// By position. Limb I of the result is the column at I * Radix.
  std::map<int, LaneValue> Columns;
};

/// A column of a product may grow to this many bits, which leaves room to add a
/// few of them.
constexpr unsigned LooseBits = 61;

} // namespace modfold::lanes

#endif
