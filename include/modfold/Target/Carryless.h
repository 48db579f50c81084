// The operations of binary fields, on words and on the lanes of vectors.

#ifndef MODFOLD_TARGET_CARRYLESS_H
#define MODFOLD_TARGET_CARRYLESS_H

#include "modfold/Target/Target.h"

namespace modfold {

/// Whether \p F has an instruction for carry-less products.
bool multipliesCarryless(const llvm::Function &F);

/// What a carry-less product of two words costs in \p F.
unsigned carrylessPrice(const llvm::Function &F);

/// How many such products one instruction makes.
unsigned carrylessLanes(const llvm::Function &F);

/// The same words, held as the multiplier wants them: two to a register, or to
/// a part of one.
WordValues inPairs(llvm::IRBuilderBase &B, WordValues Words);
/// The words of \p Pairs, which is such a register, and back again.
WordValues fromPairs(llvm::IRBuilderBase &B, llvm::Value *Pairs);
llvm::Value *pairUp(llvm::IRBuilderBase &B, llvm::Value *Low,
                    llvm::Value *High);
/// Whether the multiplier of \p F takes its words from pairs.
bool multipliesPairs(const llvm::Function &F);
/// Whether \p P, emitted in \p F, gains by operands in pairs.
bool prefersPairs(const llvm::Function &F, const word::Program &P);

/// \p X and \p Y have at most \p XBits and \p YBits.
ValuePair multiplyCarryless(llvm::IRBuilderBase &B, const Target &T,
                            llvm::Value *X, unsigned XBits, llvm::Value *Y,
                            unsigned YBits);

/// Leaves words in their vector registers if it can.
llvm::Value *exclusiveOr(llvm::IRBuilderBase &B, llvm::Value *X,
                         llvm::Value *Y);

/// The products of two vectors of bytes, modulo x^8 + \p Tail.
llvm::Value *multiplyBytes(llvm::IRBuilderBase &B, llvm::Value *X,
                           llvm::Value *Y, uint8_t Tail);

} // namespace modfold

#endif
