// A loop whose iterations can run side by side, as far as its values go. It may
// have one inner loop of constant length, as a transform's last layers do.

#ifndef MODFOLD_VECTOR_LOOPS_NEST_H
#define MODFOLD_VECTOR_LOOPS_NEST_H

#include "modfold/Analysis/Obstacle.h"
#include "modfold/Check/Widening.h"
#include "modfold/Math/RingOp.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace modfold {

/// Origin + Stride * outer iteration + Step * inner iteration.
struct Progression {
  const llvm::SCEV *Origin, *Stride;
  int64_t Step;
  /// If so, Stride belongs to the inner iteration, and the outer one adds
  /// nothing.
  bool IsPeriodic = false;
};

/// A phi to which each iteration only adds, so each lane can have its own. Any
/// operation whose order does not matter counts as an addition.
struct Accumulator {
  llvm::PHINode *Phi;
  /// The last of its additions.
  llvm::Instruction *Sum;
  /// For Horner's rule, where the phi is also multiplied on its way.
  std::optional<check::Scaling> Scaling;
  /// Whether the additions are modular products.
  bool IsProduct;
  /// Whether an iteration may leave some of them out.
  bool Skips;
  /// What the phi may hold, if its sums are modular.
  Format Held;
  /// The bits of the phi that reach its first sum.
  unsigned Bits;
  /// That last addition or a choice after it, and the casts from there to the
  /// phi.
  llvm::SmallVector<llvm::Value *, 2> Results;
};

/// The factor that changes no residue, in a product with the plan of \p
/// Product.
BigInt oneOf(const RingOp &Product);

/// Whether a vector can do \p I in each lane, or what it is likely to become.
bool worksLaneByLane(const llvm::Instruction &I);

struct Nest : check::LoopTrace {
  /// \p Outer is in LLVM's simplified and closed form. \p Evolution may gain
  /// assumptions, which must be checked at run time.
  static Attempt<Nest> find(llvm::Loop &Outer,
                            llvm::PredicatedScalarEvolution &Evolution);
  /// These take in a phi of the header, if it is of their kind.
  bool addAccumulator(llvm::PHINode &Phi);
  bool addProduct(llvm::PHINode &Phi);

  /// The iterations of the outer loop, in 64 bits.
  const llvm::SCEV *Trips;
  /// The conditions that keep an iteration on its trace. They never change.
  llvm::SmallVector<std::pair<llvm::Value *, bool>, 1> Assumed;
  /// What the results depend on, apart from addresses.
  llvm::SmallPtrSet<llvm::Instruction *, 32> Needed;
  /// The addresses of the needed accesses, and the values of needed counters.
  llvm::MapVector<llvm::Instruction *, Progression> Moving;
  /// The inner loop's recurrences that are the same in each outer iteration,
  /// as a running twiddle is, with all that they are made from.
  llvm::SmallPtrSet<llvm::Instruction *, 4> Periodic;
  llvm::SmallVector<Accumulator, 1> Accumulators;
  /// The values on the way from those phis back to them.
  llvm::SmallPtrSet<llvm::Value *, 8> Partial;
  llvm::SmallVector<check::RunningProduct, 1> Products;
  /// The phis that only hand a value on to the next iteration, as LLVM does
  /// with a[i + 1] when that reads a[i]. The body has it ready before they are
  /// read.
  llvm::SmallVector<llvm::PHINode *, 1> Delays;
  /// Other values that are used after the loop.
  llvm::SmallSetVector<llvm::Value *, 2> Lasts;
};

} // namespace modfold

#endif
