// The lanes of AVX-512 IFMA: their instructions, and what they cost.

#ifndef MODFOLD_TARGET_AVX512_H
#define MODFOLD_TARGET_AVX512_H

#include "modfold/Kernel/LaneField.h"
#include "llvm/IR/IRBuilder.h"

namespace modfold::lanes {

/// One vector of words for each limb.
using Pack = llvm::SmallVector<llvm::Value *, 10>;

/// For one limb of a gather, and for one word between a register and a lane.
constexpr LaneCost Permute{2, 20}, Transfer{4, 32};

/// Products are called when a block's would take more instructions than this.
constexpr unsigned MaxInlined = 1000;

/// The time of work on eight lanes, in percent of the same on four.
unsigned wideVectorPrice(const llvm::Function &F);

/// Keeps LLVM from splitting the vectors, or spilling them across cache lines.
void admitVectors(llvm::Function &F, unsigned Lanes);

/// Adds 52 bits of X * Y to \p Total, in four lanes or eight.
llvm::Value *addHalfProduct(llvm::IRBuilderBase &B, bool IsHigh,
                            llvm::Value *Total, llvm::Value *X, llvm::Value *Y);

/// Runs \p P in each lane. \p Inputs has the limbs of all its operands.
Pack emitInLanes(llvm::IRBuilderBase &B, const word::Program &P,
                 llvm::ArrayRef<llvm::Value *> Inputs,
                 llvm::FixedVectorType *Ty);

/// Takes the same time for any \p Indices, which count through \p X and \p Y.
llvm::Value *permute(llvm::IRBuilderBase &B, llvm::Value *X, llvm::Value *Y,
                     llvm::Value *Indices);

} // namespace modfold::lanes

#endif
