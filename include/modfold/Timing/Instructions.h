// The instructions that a secret may enter: those on the vendors' lists for
// data-independent timing, and the exceptions that docs/checker.md names.

#ifndef MODFOLD_TIMING_INSTRUCTIONS_H
#define MODFOLD_TIMING_INSTRUCTIONS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/TargetParser/Triple.h"
#include <optional>

namespace modfold::timing {

/// \p Mnemonic is in lower case. Whatever follows its first dot is ignored.
bool takesSecrets(const llvm::Triple &Machine, llvm::StringRef Mnemonic);

/// Why inline assembly may leak what it is given, in words that follow "it".
/// An operand \p IsAddress if it is public and the assembly does not change it.
std::optional<std::string>
objectionTo(const llvm::Triple &Machine, llvm::StringRef Assembly,
            llvm::function_ref<bool(unsigned Operand)> IsAddress);

} // namespace modfold::timing

#endif
