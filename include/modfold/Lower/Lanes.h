// Lowers sums in lanes, and the packs that they work on, to vectors of words.

#ifndef MODFOLD_LOWER_LANES_H
#define MODFOLD_LOWER_LANES_H

#include "modfold/IR/Diagnostics.h"
#include "llvm/IR/Module.h"

namespace modfold {

void lowerLanes(llvm::Module &M, Diagnostics &Report);

} // namespace modfold

#endif
