// Signed numbers, without branches or divide instructions.

#ifndef MODFOLD_IR_SIGNS_H
#define MODFOLD_IR_SIGNS_H

#include "llvm/IR/IRBuilder.h"

namespace modfold {

/// \p Sign is a condition, or a mask of the type of \p X. No lowering branches
/// on it, unless it is a condition in a function that has no secrets.
llvm::Value *negateIf(llvm::IRBuilderBase &B, llvm::Value *Sign,
                      llvm::Value *X);

/// Whether \p I is a wide signed division of one word by a constant.
bool isSignedWordDivision(const llvm::Instruction &I);
/// Whether such a division fits 32 bits.
bool dividesHalfWord(const llvm::Instruction &I);
/// The result of such a division, by multiplications of 64 bits.
llvm::Value *divideSignedWord(llvm::Instruction &I);
/// Any division by a constant, done in \p Bits, for LLVM or the hardening to
/// multiply out.
llvm::Value *narrowDivision(llvm::Instruction &I, unsigned Bits,
                            bool IsForLanes = false);
/// Whether \p I is one that was made so for lanes.
bool isNarrowedDivision(const llvm::Instruction &I);
/// A word that was widened only to be divided needs no wide type after.
void replaceSignedDivision(llvm::Instruction &I, llvm::Value *New);

} // namespace modfold

#endif
