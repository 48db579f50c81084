// The static description of a ring operation, and its spelling as text:
//
//   enter any mod 127 i16 max 1000 limit 1000
//   sum any 1*x0*x1 + -1*x2 mod 127 max 1000 open open limit open
//   sum montgomery 1*x0*x0/R mod 127 rbits 64 max 253@1 limit 253@1
//   leave montgomery mod i256 max least limit least
//   sum montgomery 1*x0*x0/R mod i62 ready rbits 64 max 2m inverse64 limit 2m

#ifndef MODFOLD_MATH_RINGOP_H
#define MODFOLD_MATH_RINGOP_H

#include "modfold/Math/Interval.h"
#include "modfold/Math/KernelSpec.h"

namespace modfold {

/// How a value is held.
struct Format {
  BigInt Max;
  /// x is held as x * R^Scale.
  int Scale = 0;
  Role Is = Role::Number;
  /// Whether an open bound is that of a run-time modulus, which may be much
  /// less.
  bool IsRelative = false;

  /// Whether the bounds of \p Other are within these.
  bool contains(const Format &Other) const;
};

struct RingOp {
  enum Kind {
    /// An integer, as a ring value.
    Enter,
    /// A value that is congruent to the sum of Terms.
    Sum,
    /// A least residue, as an integer.
    Leave,
  };
  Kind Is = Sum;
  /// Before planning, this is at most a label.
  std::optional<Strategy> Method;
  /// Whether the strategy, the scales and the bounds are settled.
  bool Planned = false;
  /// Zero for a run-time modulus, which is then the last operand and has
  /// ModulusBits. A constant that is too long to unroll counts as one.
  BigInt Modulus;
  unsigned ModulusBits = 0;
  /// R is 2^RBits. For a planned run-time modulus, zero says that products are
  /// loops, whose R depends on its length.
  unsigned RBits = 0;
  llvm::SmallVector<Term, 2> Terms;
  /// See KernelSpec.
  bool Quotient = false;
  /// The numbers in each operand's vector, or zero for scalars.
  unsigned Lanes = 0;
  /// The width of what enters.
  unsigned EnteringBits = 0;
  llvm::SmallVector<Format, 2> Operands;
  Format Result;
  /// What is added to an integer as it enters, so that it is not negative.
  BigInt Bias;
  /// Whether the operands include all that a run-time modulus needs set up.
  bool IsReady = false;
  /// Whether lanes are to hold its numbers in loose limbs, whatever they cost.
  bool IsLoose = false;

  static RingOp of(const KernelSpec &Spec);
  /// Whether this is a planned sum of scalars that lacks no operand.
  bool isKernel() const {
    return Is == Sum && Planned && (!ModulusBits || IsReady) && !Lanes;
  }
  KernelSpec kernel() const;
  /// The same on vectors of \p Count numbers, or on scalars if that is zero.
  RingOp inLanes(unsigned Count) const;
  /// The format of a least residue.
  Format least(Role Is = Role::Residue) const;
  /// The width of the result, or of each of its lanes.
  unsigned resultBits() const;

  std::string str() const;
  /// Reads what str() writes, and refuses what breaks the rules of KernelSpec.
  static std::optional<RingOp> parse(llvm::StringRef Text);
};

} // namespace modfold

#endif
