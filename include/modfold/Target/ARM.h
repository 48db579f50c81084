// The lowering for 32-bit ARM processors that have umaal.

#ifndef MODFOLD_TARGET_ARM_H
#define MODFOLD_TARGET_ARM_H

#include "modfold/Target/Target.h"

namespace modfold {

const Target &armTarget();

} // namespace modfold

#endif
