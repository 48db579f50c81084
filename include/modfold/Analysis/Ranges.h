// Intervals for the wide values of a module and all that they are made from.
//
// An interval holds fewer than 2^N + 1 integers for a value of N bits, so just
// one of them has the value's bits. That integer is what the value "means". It
// may be negative: a mask means 0 or -1. The flags nuw and nsw play no part.

#ifndef MODFOLD_ANALYSIS_RANGES_H
#define MODFOLD_ANALYSIS_RANGES_H

#include "modfold/Analysis/Channels.h"
#include "modfold/Analysis/Polynomial.h"
#include "modfold/Math/Interval.h"
#include "llvm/IR/PassManager.h"
#include <set>

namespace modfold {

/// The multiple of 2^Bits that takes a number in \p From to a congruent number
/// in \p To, if that is always the same multiple.
std::optional<BigInt> offsetBetween(const Interval &From, const Interval &To,
                                    unsigned Bits);

/// The integers that a remainder or a ring operation takes the bits of
/// \p Operand to stand for.
Interval windowOf(const llvm::Use &Operand);

/// A divisor without the extensions that fit it to its dividend.
llvm::Value *stripExtensions(llvm::Value *Divisor);

class Ranges {
public:
  Ranges(llvm::Module &M, const Channels &Flow,
         llvm::FunctionAnalysisManager &FAM);

  Interval of(const llvm::Value *V) const;
  /// The range of \p V's bits when they are read as a number in \p Window.
  Interval within(const llvm::Value *V, const Interval &Window) const;
  /// Where to read the bits of \p Input, which flows into \p Leader. That is
  /// the leader's range, unless the input is an arm that may be far outside it
  /// when it is not chosen.
  Interval windowFor(const llvm::Value *Input, const llvm::Value *Leader) const;
  Interval unsignedOf(const llvm::Value *V) const;
  Interval signedOf(const llvm::Value *V) const;

  /// What \p V means, in terms of what its operands mean. Empty if it may wrap.
  /// If \p IsBinary, each value means the polynomial over GF(2) that has its
  /// bits.
  std::optional<Polynomial> definition(llvm::Value *V,
                                       bool IsBinary = false) const;

  /// Adds Coefficient * \p V to \p Sum, expanded a few steps towards run-time
  /// moduli and their residues.
  void addExpanded(Polynomial &Sum, llvm::Value *V, const BigInt &Coefficient,
                   unsigned Depth) const;
  /// A run-time modulus m such that \p V is zero or lies in [0, m), or null.
  llvm::Value *modulusAbove(const llvm::Value *V) const;
  /// Whether \p V is known to be its own least residue.
  bool isLeastResidue(const llvm::Value *V, const llvm::Value *Modulus) const;
  /// Whether run-time modulus \p M is ready, and the same, all along \p C.
  bool isFixedAlong(llvm::Value *M, const Channel &C) const;

  /// Higher for a value than for its operands, phis aside.
  unsigned order(const llvm::Value *V) const;

private:
  struct Fact {
    /// Empty until a value has been seen to arrive.
    std::optional<Interval> Range;
    llvm::Value *Modulus = nullptr;
    unsigned Order = 0, Changes = 0, ChangedAt = 0, EvaluatedAt = 0;
  };

  /// A loop's phi that only has values added to it, a bounded number of times.
  struct Accumulator {
    llvm::Value *Start;
    Polynomial Step;
    BigInt Trips;
    /// The narrowest type on the way round the loop.
    unsigned Bits;
  };

  /// Looks through a copy that was made after the analysis ran.
  const Fact *factOf(const llvm::Value *V) const;
  std::optional<Polynomial> binaryDefinition(llvm::Value *V) const;
  bool isReached(const llvm::Value *V) const;
  void collect(llvm::Module &M);
  void findAccumulator(llvm::PHINode &Phi);

  void solve();
  void update(llvm::Value *V);
  void record(llvm::Value *V, const Interval &Range, llvm::Value *Modulus);
  void updateChannel(const Channel &C);
  std::optional<Interval> accumulated(const llvm::Value *Phi) const;
  Interval widen(const Interval &Range, unsigned Bits) const;
  Interval evaluate(const Polynomial &P, unsigned Depth = 3) const;
  Interval transfer(llvm::Instruction &I) const;

  const Channels &Flow;
  llvm::FunctionAnalysisManager &FAM;

  std::vector<llvm::Value *> Values;
  llvm::DenseMap<const llvm::Value *, Fact> Facts;
  llvm::DenseMap<const llvm::Value *, Accumulator> Accumulators;
  /// The bounds at which a growing range is likely to stop, in rising order.
  std::vector<BigInt> Thresholds;
  unsigned Clock = 0;
  /// The orders of the values whose operands have changed.
  std::set<unsigned> Stale;
  llvm::DenseSet<const llvm::Value *> RunTimeModuli;
};

struct RangeAnalysis : llvm::AnalysisInfoMixin<RangeAnalysis> {
  using Result = Ranges;
  Result run(llvm::Module &M, llvm::ModuleAnalysisManager &AM);
  static llvm::StringRef name() { return "modfold-ranges"; }
  static inline llvm::AnalysisKey Key;
};

} // namespace modfold

#endif
