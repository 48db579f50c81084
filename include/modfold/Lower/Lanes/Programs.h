// Chooses how the lanes of a vector compute a sum.

#ifndef MODFOLD_LOWER_LANES_PROGRAMS_H
#define MODFOLD_LOWER_LANES_PROGRAMS_H

#include "modfold/Kernel/LaneField.h"
#include "modfold/Lower/Kernels.h"
#include "modfold/Target/VectorUnit.h"

namespace modfold {

struct LaneProgram {
  const Target *On;
  word::Program Code;
  /// In instructions on one register.
  unsigned Cost;
  /// What a number takes of a register.
  unsigned LaneBits;
  /// The fewest for which there are instructions, or zero if LLVM can adapt
  /// them to any vector.
  unsigned LeastLanes;
  /// If this is given there is no code yet, for that depends on how loose the
  /// limbs of the operands are.
  const lanes::LaneLayout *Loose = nullptr;
};

/// The terms of \p Sum that have no constant zero among their factors.
llvm::SmallVector<Term, 2> liveTerms(const llvm::CallInst &Sum);

class LanePrograms {
public:
  LanePrograms(llvm::Function &F, KernelLibrary &Library)
      : F(F), Library(Library) {}
  /// The cheapest for the planned \p Sum that the checker accepts, or null.
  /// \p At gets the warning about any that it rejects.
  const LaneProgram *of(const RingOp &Sum, const llvm::Instruction &At);
  /// The same, among those that follow a recipe and so meet the sum's limit.
  const LaneProgram *byRecipe(const RingOp &Sum, const llvm::Instruction &At);

  llvm::Function &F;
  KernelLibrary &Library;

private:
  llvm::StringMap<std::optional<LaneProgram>> ByRecipe, Loose;
};

} // namespace modfold

#endif
