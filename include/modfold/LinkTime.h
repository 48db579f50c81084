// Makes LTO objects that link without the plugin, and that a linker with the
// plugin can still analyse across files. Such an object holds each function
// twice, as it was written and lowered:
//
//   T f(args) { if (!modfold_linker_has_plugin()) return f.lowered(args); ... }
//
// The switch is a function that returns false. A plain linker inlines it and
// deletes the source; the plugin makes it true and deletes the lowered copy.

#ifndef MODFOLD_LINKTIME_H
#define MODFOLD_LINKTIME_H

#include "llvm/IR/PassManager.h"

namespace modfold {

/// Takes the place of the late steps in a compile step with -flto. The source
/// bodies keep their captured operations, which the caller must release.
void addLoweredCopies(llvm::Module &M, llvm::ModuleAnalysisManager &AM);

/// The source bodies keep the kernels of binary fields. A plain linker never
/// runs those, but may still need their symbols, so each gets a body that
/// traps.
void defineKernels(llvm::Module &M);

enum class Version { Source, Lowered };

/// Settles the switch. Returns whether \p M had one.
bool chooseVersion(llvm::Module &M, Version Chosen);

} // namespace modfold

#endif
