// The lowerings for RV64 with a multiply-add extension. Without one, RV64 gets
// the portable lowering.

#ifndef MODFOLD_TARGET_RISCV_H
#define MODFOLD_TARGET_RISCV_H

#include "modfold/Support/Options.h"
#include "modfold/Target/Target.h"

namespace modfold {

/// \p Extension is not None.
const Target &riscvTarget(RISCVMac Extension);

} // namespace modfold

#endif
