// Respells the leaks that the repairs would not know by sight.
//
//   for (q = t + d; q < t + d + 3; q++) ... *q   =>   for (j...) ... t[d + j]
//   memcmp(&x, &y, 32)                           =>   a loop with one exit

#ifndef MODFOLD_PREPARE_REPAIR_SPELLINGS_H
#define MODFOLD_PREPARE_REPAIR_SPELLINGS_H

#include "llvm/IR/InstrTypes.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace modfold {

class Secrecy;

/// Returns whether it changed \p F, of which \p Levels then know too little.
bool respellLeaks(llvm::Function &F, Secrecy &Levels);

/// What a call of memcmp gives, in a time that depends on its length alone.
llvm::Value *compareAllBytes(llvm::CallBase &Call);

/// Makes \p Exit test a new counter of the turns of \p L, and returns that.
llvm::PHINode *endAfter(llvm::Loop &L, llvm::BranchInst &Exit, unsigned Turns);

} // namespace modfold

#endif
