// Turns byte-by-byte loads and stores of wide integers into single accesses.
//
//   for (i = 0; i < 32; i++)         x = load i256, ptr %bytes
//     x = x << 8 | bytes[i];   ->    x = bswap x
//
// Loops of that shape are unrolled, and straight-line code is then combined by
// tracing each byte, so the spelling and the size of an element do not matter.

#ifndef MODFOLD_PREPARE_IDIOMS_BYTES_H
#define MODFOLD_PREPARE_IDIOMS_BYTES_H

#include "llvm/IR/PassManager.h"

namespace modfold {

/// Does both steps, and keeps \p AM's results valid.
bool combineByteAccesses(llvm::Function &F, llvm::FunctionAnalysisManager &AM);

/// The first step: unrolls loops that only move elements in or out of a wide
/// integer.
bool unrollByteLoops(llvm::Function &F, llvm::FunctionAnalysisManager &AM);

} // namespace modfold

#endif
