// Replaces a region by the AVX-512 IFMA code of its plan.

#ifndef MODFOLD_VECTOR_EMIT_H
#define MODFOLD_VECTOR_EMIT_H

#include "modfold/Vector/Plan.h"

namespace modfold::lanes {

/// The out-of-line products of a module, by kernel, lanes and processor.
using OutlinedKernels =
    std::map<std::tuple<const LaneKernel *, unsigned, std::string>,
             llvm::Function *>;

void emitPlan(const Plan &P, const Region &R, SpecCache &Specs,
              OutlinedKernels &Outlined);

} // namespace modfold::lanes

#endif
