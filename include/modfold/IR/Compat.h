// The differences between the supported versions of LLVM.

#ifndef MODFOLD_IR_COMPAT_H
#define MODFOLD_IR_COMPAT_H

#include "llvm/Config/llvm-config.h"

#if LLVM_VERSION_MAJOR >= 22
#define MODFOLD_PASS_PLUGIN_HEADER "llvm/Plugins/PassPlugin.h"
#define MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, Name) SE, Name
#define MODFOLD_REGISTRY_TRIPLE(Machine) Machine
#else
#define MODFOLD_PASS_PLUGIN_HEADER "llvm/Passes/PassPlugin.h"
#define MODFOLD_SCEV_EXPANDER_ARGUMENTS(SE, Name) SE, (SE).getDataLayout(), Name
#define MODFOLD_REGISTRY_TRIPLE(Machine) (Machine).str()
#endif

#define MODFOLD_HAS_CODE_GENERATOR_HOOK (LLVM_VERSION_MAJOR >= 21)
#define MODFOLD_HAS_EVEX512_FEATURE (LLVM_VERSION_MAJOR < 22)

#if LLVM_VERSION_MAJOR >= 21
#define MODFOLD_MASKED_ACCESS(Ty, Alignment, Space) Ty, Alignment, Space
#else
#define MODFOLD_MASKED_ACCESS(Ty, Alignment, Space)                            \
  Ty, ((void)(Space), Alignment)
#endif

#if LLVM_VERSION_MAJOR >= 20
#define MODFOLD_MNEMONIC_OF(Instruction) Instruction
#else
#define MODFOLD_MNEMONIC_OF(Instruction) &(Instruction)
#endif

#endif
