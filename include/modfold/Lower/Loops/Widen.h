// Puts a loop on vectors in front of a scalar one, which does what is left.

#ifndef MODFOLD_LOWER_LOOPS_WIDEN_H
#define MODFOLD_LOWER_LOOPS_WIDEN_H

#include "modfold/Lower/Loops/Layout.h"

namespace modfold {

/// The pseudo-intrinsic that adds two values of an accumulator of residues.
std::string mergerOf(const Accumulator &Sum);
/// The pseudo-intrinsic that multiplies any two values or powers of the factor.
std::string stepperOf(const check::RunningProduct &Product);

struct Widened {
  /// The new instructions on vectors, in order. Their elements may be wide, and
  /// their modular operations are calls.
  llvm::SmallVector<llvm::Instruction *, 0> Code;
  /// If the validator finds one, the new loop can never be reached.
  check::Flaw Flaw;
};

/// The new loop runs only if it would take \p LeastTurns.
/// Nothing if an address cannot be computed ahead of the loop. Otherwise the
/// analyses of the function are out of date, and it may have dead blocks.
std::optional<Widened> widen(const Nest &Loops, const Layout &Memory,
                             unsigned LeastTurns,
                             llvm::PredicatedScalarEvolution &Evolution);

} // namespace modfold

#endif
