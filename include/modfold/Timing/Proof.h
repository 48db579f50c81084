// The proof of constant time. It reads the machine code after registers are
// allocated and frames laid out, and shares nothing with the repairs.
//
// Every parameter, load and result of a call is secret until it passes through
// a certificate. From there, it follows registers, flags and spill slots.

#ifndef MODFOLD_TIMING_PROOF_H
#define MODFOLD_TIMING_PROOF_H

#include "modfold/IR/Diagnostics.h"

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace modfold::timing {

/// Reports each instruction that a secret may leak through.
void prove(const llvm::MachineFunction &MF, Diagnostics &Report);

/// Says that the compile will end in machine code. If this version of LLVM lets
/// the proof see that code, the passes on IR may leave their work to it.
void expectMachineCode(bool Expected);
bool willSeeMachineCode();

} // namespace modfold::timing

#endif
