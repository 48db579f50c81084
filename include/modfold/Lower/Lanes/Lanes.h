// Lowers sums in lanes, and the code around them, to vectors of words.

#ifndef MODFOLD_LOWER_LANES_LANES_H
#define MODFOLD_LOWER_LANES_LANES_H

#include "modfold/Lower/Lanes/Programs.h"

namespace modfold {

/// Whether a copy of \p I that works on vectors could be lowered.
bool lowersInLanes(const llvm::Instruction &I);

/// Leaves no sum and no wide element in \p Code, whose dead parts it deletes.
/// Each instruction comes after its operands, phis aside.
void lowerLanes(llvm::ArrayRef<llvm::Instruction *> Code,
                LanePrograms &Programs);

/// The same for the sums in lanes that \p F has, with the vectors that they
/// take and give.
void lowerLanes(llvm::Function &F, KernelLibrary &Library);

/// Widens lanes such as those of 31 bits where they pass to another block.
/// InstCombine would narrow them again.
void roundLanesBetweenBlocks(llvm::Function &F);

} // namespace modfold

#endif
