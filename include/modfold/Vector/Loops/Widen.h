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
  bool MayHaveDeadBlocks;
};

/// The new loop runs only if it would take \p LeastTurns.
/// Nothing if an address cannot be computed ahead of the loop. Otherwise only
/// \p DT and \p LI are up to date.
std::optional<Widened> widen(const Nest &Loops, const Layout &Memory,
                             unsigned LeastTurns,
                             llvm::PredicatedScalarEvolution &Evolution,
                             llvm::DominatorTree &DT, llvm::LoopInfo &LI);

} // namespace modfold

#endif
