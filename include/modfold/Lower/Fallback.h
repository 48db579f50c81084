// What becomes of a kernel that the checker rejects.

#ifndef MODFOLD_LOWER_FALLBACK_H
#define MODFOLD_LOWER_FALLBACK_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class CallInst;
} // namespace llvm

namespace modfold {

class Diagnostics;

/// Reports \p Flaw, and replaces the call with one to a new function that
/// spells the specification in LLVM's own multiplication and division. The
/// caller must not lower that function, so that it owes nothing to the
/// generator.
void fallBack(llvm::CallInst &Call, llvm::StringRef Flaw, Diagnostics &Report);

} // namespace modfold

#endif
