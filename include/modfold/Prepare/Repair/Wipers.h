// Which functions must wipe their stack because the source wipes something.

#ifndef MODFOLD_PREPARE_REPAIR_WIPERS_H
#define MODFOLD_PREPARE_REPAIR_WIPERS_H

#include "modfold/Analysis/Secrecy.h"
#include "modfold/IR/Functions.h"

namespace modfold {

/// Those that have field values, and call a wiping function. A helper that only
/// wipes, or that wipes what it is given, does so for its caller too.
FunctionSet findWipers(llvm::Module &M, const Secrecy &Levels);

} // namespace modfold

#endif
