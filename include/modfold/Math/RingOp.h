// The static description of a ring operation, and its spelling as text:
//
//   enter any mod 127 i16 max 1000 limit 1000
//   sum any 1*x0*x1 + -1*x2 mod 127 max 1000 open open limit open
//   sum montgomery 1*x0*x0/R mod 127 rbits 64 max 253@1 limit 253@1
//   leave montgomery mod i256 max least limit least

#ifndef MODFOLD_MATH_RINGOP_H
#define MODFOLD_MATH_RINGOP_H

#include "modfold/Math/Interval.h"
#include "modfold/Math/KernelSpec.h"

namespace modfold {

/// The numbers whose limb I weighs 2^(Radix * I) and lies in Limbs[I].
struct LimbFormat {
  unsigned Radix = 0;
  llvm::SmallVector<Interval, 0> Limbs;

  bool contains(const LimbFormat &Other) const;
  LimbFormat hull(const LimbFormat &Other) const;
  /// The greatest such number.
  BigInt max() const;
};

/// How a value is held.
struct Format {
  enum Kind {
    /// In [0, Max].
    AtMost,
    /// Below a looped modulus.
    Least,
    /// Any representative will do. Until a plan picks one, it is the least.
    Open,
  };
  BigInt Max;
  /// x is held as x * R^Scale.
  int Scale = 0;
  Kind Bound = AtMost;
  /// In a vector, each limb has a word of its own, and this stands for Max.
  LimbFormat InLanes;

  static Format of(const LimbFormat &Limbs) { return {0, 0, AtMost, Limbs}; }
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
  /// Zero for a looped modulus, which is a run-time value or a constant too
  /// long to unroll. It is then the last operand, of LoopedBits.
  BigInt Modulus;
  unsigned LoopedBits = 0;
  /// R is 2^RBits, unless the modulus is looped.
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

  static RingOp of(const KernelSpec &Spec);
  /// Whether this is a planned sum of scalars with a constant modulus.
  bool isKernel() const {
    return Is == Sum && Planned && !LoopedBits && !Lanes;
  }
  KernelSpec kernel() const;
  /// The format of a least residue.
  Format least(Format::Kind Bound = Format::Least) const;
  /// The width of the result, or of each of its lanes.
  unsigned resultBits() const;

  std::string str() const;
  /// Reads what str() writes, and refuses what breaks the rules of KernelSpec.
  static std::optional<RingOp> parse(llvm::StringRef Text);
};

} // namespace modfold

#endif
