// Writes a whole word program as one block of mulx, adcx and adox assembly,
// because LLVM does not use the overflow flag as a second carry.

#ifndef MODFOLD_TARGET_X86ASSEMBLY_H
#define MODFOLD_TARGET_X86ASSEMBLY_H

#include "modfold/Target/X86Registers.h"

namespace modfold::x86 {

/// \p P has 64-bit words, and its multiplications have no addends. With the
/// frame's address the block takes at most 13 registers, which LLVM can supply
/// even beside a frame pointer and a base pointer.
Assembly writeAssembly(const word::Program &P);

} // namespace modfold::x86

#endif
