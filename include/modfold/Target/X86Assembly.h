// Writes a whole word program as one block of mulx, adcx and adox assembly,
// because LLVM does not use the overflow flag as a second carry.

#ifndef MODFOLD_TARGET_X86ASSEMBLY_H
#define MODFOLD_TARGET_X86ASSEMBLY_H

#include "modfold/Target/X86Registers.h"

namespace modfold::x86 {

/// \p P has 64-bit words, and its multiplications have no addends.
Assembly writeAssembly(const word::Program &P, unsigned MaxRegisters,
                       bool IsAlone);

} // namespace modfold::x86

#endif
