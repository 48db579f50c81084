// Replaces a region by the sums in lanes that its plan has.

#ifndef MODFOLD_RING_VECTOR_WRITE_H
#define MODFOLD_RING_VECTOR_WRITE_H

#include "modfold/Check/Check.h"
#include "modfold/Ring/Vector/Plan.h"

namespace modfold::lanes {

/// Leaves the region as it was if the checker or the validator finds a flaw.
check::Flaw replaceRegion(const Plan &P, const Region &R);

} // namespace modfold::lanes

#endif
