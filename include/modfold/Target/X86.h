// The x86-64 targets.

#ifndef MODFOLD_TARGET_X86_H
#define MODFOLD_TARGET_X86_H

#include "modfold/Target/Target.h"

namespace modfold {

/// \p HasADX covers mulx, adcx and adox.
const Target &x86Target(bool HasADX);

} // namespace modfold

#endif
