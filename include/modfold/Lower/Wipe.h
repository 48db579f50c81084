// A function that wipes its secrets cannot name the spills and the tables that
// the compiler made of them. So it becomes a wrapper, which clears all the
// stack that its body used, and the registers. So does an entry that handles a
// marked secret.
//
//   f(args) { r = f.body(args); scrub(depth of f.body); return r; }

#ifndef MODFOLD_LOWER_WIPE_H
#define MODFOLD_LOWER_WIPE_H

#include "modfold/IR/Diagnostics.h"
#include "llvm/IR/Module.h"

namespace modfold {

/// Nothing may inline or lower after this, as it measures the frames.
void wipeStacks(llvm::Module &M, Diagnostics &Report);

} // namespace modfold

#endif
