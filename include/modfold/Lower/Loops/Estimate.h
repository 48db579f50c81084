// Whether lanes are quicker, and how many to use.

#ifndef MODFOLD_LOWER_LOOPS_ESTIMATE_H
#define MODFOLD_LOWER_LOOPS_ESTIMATE_H

#include "modfold/Lower/Loops/Layout.h"
#include "modfold/Lower/Loops/VectorWords.h"

namespace modfold {

/// The work of one iteration, in scalar instructions.
class Estimate {
public:
  explicit Estimate(LanePrograms &Programs) : Programs(&Programs) {}
  static Attempt<Estimate> of(const Nest &Loops, LanePrograms &Programs);

  /// Counts \p I, which runs \p Times. False if lanes cannot do it.
  bool add(llvm::Instruction &I, double Times = 1);
  /// Counts an element on its way between memory and its lane.
  void addTransfer(unsigned Bytes, bool IsScattered, double Times = 1);
  void addTransfers(const Layout &Memory);

  double scalarCost() const { return Scalar; }
  unsigned mostLanes() const;
  /// Whether the processor has instructions on so short a vector.
  bool fills(unsigned Lanes) const { return Lanes * Longest >= LeastBits; }
  unsigned vectorBits(unsigned Lanes) const { return Lanes * Longest; }
  /// The time that each iteration saves, which may be negative.
  double gain(unsigned Lanes) const;

private:
  LanePrograms *Programs;
  double Scalar = 0;
  /// The instructions on registers, each times the bits of its lanes.
  double LaneBits = 0;
  /// The words that move in whole vectors, and those that move one at a time.
  double Shuffled = 0, Scattered = 0;
  unsigned Shortest = 64, Longest = 0;
  /// IFMA has no instruction on shorter vectors.
  unsigned LeastBits = 128;
};

} // namespace modfold

#endif
