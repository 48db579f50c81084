// The lowerings for RV64, with and without a multiply-add extension.

#ifndef MODFOLD_TARGET_RISCV_H
#define MODFOLD_TARGET_RISCV_H

#include "modfold/Support/Options.h"
#include "modfold/Target/Target.h"

namespace modfold {

/// An extension settles the radix.
const Target &riscvTarget(RISCVMac Extension, RadixMode Radix);

} // namespace modfold

#endif
