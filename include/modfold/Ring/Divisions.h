// What the divisions and the loops of a run-time modulus cost, in the units of
// KernelCosts. They have no recipe to be priced by.

#ifndef MODFOLD_RING_DIVISIONS_H
#define MODFOLD_RING_DIVISIONS_H

#include "modfold/Kernel/RunTime.h"
#include "modfold/Ring/Plan.h"

namespace modfold {

/// The source's own divisions, with its products and sums.
double costOfDividing(const Region &G);
/// One sum of a plan that follows no policy.
double costOfDividing(const Region &G, const Plan &P, const Plan::Item &Sum);
/// What must be done for a kernel before it runs, once.
double costBeside(const Binding &Kernel, const Region &G, const Site &At);

} // namespace modfold

#endif
