// The targets that Target::of chooses from. Each has a file of its own.

#ifndef MODFOLD_TARGET_TARGETS_H
#define MODFOLD_TARGET_TARGETS_H

#include "modfold/IR/Options.h"
#include "modfold/Target/Target.h"

namespace modfold {

const Target &portableTarget(unsigned WordBits);
const Target &x86Target();
/// For x86-64 with mulx, adcx and adox. \p MovesLocals is for a function whose
/// arrays may end up off its stack, so that it takes a register to reach them.
const Target &adxTarget(bool MovesLocals);
const Target &aarch64Target();
/// For 32-bit ARM processors that have umaal.
const Target &armTarget();
/// For ARMv6-M and ARMv8-M Baseline.
const Target &thumb1Target();
/// For RV64 with a multiplier. An extension settles the radix.
const Target &riscvTarget(RISCVMac Extension, RadixMode Radix);
const Target &nvptxTarget(llvm::StringRef Processor);
const Target &amdgpuTarget();

} // namespace modfold

#endif
