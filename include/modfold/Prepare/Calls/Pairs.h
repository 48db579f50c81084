// Clang passes integers of 65 to 128 bits as two words on x86-64. Left alone,
// LLVM carries the halves around loops and no analysis sees the whole value.
//
//   {i64, i64} @f(i64 %low, i64 %high)   ->   i128 @f(i128 %x)
//
// A function that others can see keeps its signature, and calls from this
// module go to a copy.

#ifndef MODFOLD_PREPARE_CALLS_PAIRS_H
#define MODFOLD_PREPARE_CALLS_PAIRS_H

namespace llvm {
class Module;
} // namespace llvm

namespace modfold {

void joinPairs(llvm::Module &M);

} // namespace modfold

#endif
