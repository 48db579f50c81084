// Tells users what in their source costs time, and what to change.

#ifndef MODFOLD_RING_EXPLAIN_H
#define MODFOLD_RING_EXPLAIN_H

#include "modfold/IR/Diagnostics.h"
#include "modfold/Ring/Region.h"

namespace modfold {

/// Remarks on arithmetic that may wrap before it is reduced.
void explainWraps(const Region &G, const Ranges &R, Diagnostics &Report);
/// Remarks on exact uses inside loops.
void explainExits(const Region &G, const Channels &Flow,
                  llvm::FunctionAnalysisManager &FAM, Diagnostics &Report);

} // namespace modfold

#endif
