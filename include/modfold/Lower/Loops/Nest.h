// A loop whose iterations can run side by side, as far as its values go. It may
// have one inner loop of constant length, as a transform's last layers do.

#ifndef MODFOLD_LOWER_LOOPS_NEST_H
#define MODFOLD_LOWER_LOOPS_NEST_H

#include "modfold/Check/Widening.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace modfold {

/// Origin + Stride * outer iteration + Step * inner iteration.
struct Progression {
  const llvm::SCEV *Origin, *Stride;
  int64_t Step;
};

/// A phi to which each iteration only adds, so each lane can have its own.
struct Accumulator {
  llvm::PHINode *Phi;
  /// The last of its additions, which is a kernel.
  llvm::Instruction *Sum;
};

struct Nest : check::LoopTrace {
  /// \p Outer is in LLVM's simplified and closed form. \p Evolution may gain
  /// assumptions, which must be checked at run time.
  static std::optional<Nest> find(llvm::Loop &Outer,
                                  llvm::PredicatedScalarEvolution &Evolution);

  /// The iterations of the outer loop, in 64 bits.
  const llvm::SCEV *Trips;
  /// The conditions that keep an iteration on its trace. They never change.
  llvm::SmallVector<std::pair<llvm::Value *, bool>, 1> Assumed;
  /// What the stores and the accumulators depend on, apart from addresses.
  llvm::SmallPtrSet<llvm::Instruction *, 32> Needed;
  /// The addresses of the needed accesses, and the values of needed counters.
  llvm::MapVector<llvm::Instruction *, Progression> Moving;
  llvm::SmallVector<Accumulator, 1> Accumulators;
  llvm::SmallVector<check::RunningProduct, 1> Products;
};

} // namespace modfold

#endif
