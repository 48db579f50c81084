// Whether lanes are quicker, and how many to use.

#ifndef MODFOLD_VECTOR_LOOPS_ESTIMATE_H
#define MODFOLD_VECTOR_LOOPS_ESTIMATE_H

#include "modfold/Lower/Lanes/Programs.h"
#include "modfold/Vector/Loops/Layout.h"

namespace modfold {

/// The planned sum that \p I is, or one like those that it will become.
std::optional<RingOp> sumIn(const llvm::Instruction &I);

/// The work of one iteration, in scalar instructions.
class Estimate {
public:
  explicit Estimate(LanePrograms &Programs)
      : Programs(&Programs), Unit(*VectorUnit::of(Programs.F)) {}
  static Attempt<Estimate> of(const Nest &Loops, LanePrograms &Programs);

  /// Counts \p I, which runs \p Times. False if lanes cannot do it.
  bool add(llvm::Instruction &I, double Times = 1);
  /// Counts an element on its way between memory and its lane.
  void addTransfer(unsigned Bytes, bool IsScattered, double Times = 1);
  void addTransfers(const Layout &Memory);
  void slowScalars(double Factor) { Scalar *= Factor; }

  double scalarCost() const { return Scalar; }
  bool isLoose() const { return LooseLimbs; }
  unsigned mostLanes() const;
  /// Whether the processor has instructions on so short a vector.
  bool fills(unsigned Lanes) const {
    return Lanes >= LeastLanes && Lanes * Longest >= 128;
  }
  unsigned vectorBits(unsigned Lanes) const { return Lanes * Longest; }
  /// The time that each iteration saves, which may be negative.
  double gain(unsigned Lanes) const;
  /// The time of the products before the loop and after, as for Horner's rule.
  double costOfPowers(unsigned Lanes) const {
    return llvm::Log2_32(Lanes) * PerDoubling;
  }

private:
  bool add(const RingOp &Sum, llvm::Instruction &At, double Times);
  bool addMerging(const Accumulator &Sum);

  LanePrograms *Programs;
  VectorUnit Unit;
  double PerDoubling = 0;
  double Scalar = 0;
  /// The instructions on registers, each times the bits of its lanes.
  double LaneBits = 0;
  /// The same for each limb of loose numbers, if there are any.
  double PerLooseLimb = 0;
  unsigned LooseLimbs = 0;
  /// The words that move in whole vectors, and those that move one at a time.
  double Shuffled = 0, Scattered = 0;
  unsigned Shortest = 64, Longest = 0;
  /// Some multipliers have no instruction on shorter vectors, nor on longer
  /// ones than a register.
  unsigned LeastLanes = 0;
};

} // namespace modfold

#endif
