// Puts a loop on vectors in front of a scalar one, which does what is left.

#ifndef MODFOLD_VECTOR_LOOPS_WIDEN_H
#define MODFOLD_VECTOR_LOOPS_WIDEN_H

#include "modfold/Math/RingOp.h"
#include "modfold/Vector/Loops/Layout.h"

namespace modfold {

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
