// Replaces a region by the AVX-512 IFMA code of its plan.

#ifndef MODFOLD_RING_VECTOR_EMIT_H
#define MODFOLD_RING_VECTOR_EMIT_H

#include "modfold/IR/Helpers.h"
#include "modfold/Ring/Vector/Plan.h"

namespace modfold::lanes {

void emitPlan(const Plan &P, const Region &R, SpecCache &Specs,
              Helpers &Outlined);

} // namespace modfold::lanes

#endif
