// The lowering for AArch64.

#ifndef MODFOLD_TARGET_AARCH64_H
#define MODFOLD_TARGET_AARCH64_H

#include "modfold/Target/Target.h"

namespace modfold {

const Target &aarch64Target();

} // namespace modfold

#endif
