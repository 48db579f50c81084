// Runs the parts of a function that need nothing but constants and powers.
//
// Instructions are visited once, in dominance order. A loop or a call is run to
// its end as one unit, provided that every branch in it has a constant
// condition, every result has a fact and only local variables are written.
// Otherwise the loop's own instructions are visited in turn.

#ifndef MODFOLD_PREPARE_POWERS_EVALUATION_H
#define MODFOLD_PREPARE_POWERS_EVALUATION_H

#include "modfold/IR/Initialisers.h"
#include "modfold/Prepare/Powers/Facts.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include <deque>

namespace modfold {

/// A longer table would cost more to fetch and to keep than to compute.
constexpr unsigned MaxTableBytes = 1 << 17;

/// An instruction or a loop that is known to end, and that has no effect but
/// its results and its writes to local variables.
struct Unit {
  llvm::SmallVector<llvm::Instruction *, 1> Body;
  /// Code in front of this instruction runs just before the unit.
  llvm::Instruction *Entry = nullptr;
  /// For a loop, the edge by which it is left.
  llvm::BasicBlock *Exiting = nullptr, *Exit = nullptr;
  /// The number of other loops around it.
  unsigned Depth = 0;
  /// How many modular products one run computes.
  unsigned Products = 0;
  /// What it stores in each variable, if all of that is constant.
  llvm::SmallMapVector<llvm::Value *, std::optional<Patches>, 1> Written;
};

struct Evaluation {
  std::deque<Unit> Units;
  llvm::DenseMap<const llvm::Value *, const Unit *> UnitOf;
  /// For an instruction of a loop, the fact is about its last value.
  llvm::DenseMap<const llvm::Value *, Fact> Facts;
  /// Loads that were put in front of units, to name a base that those read
  /// from memory. The caller deletes the ones that it does not use.
  llvm::SmallVector<llvm::Instruction *> AddedLoads;

  const Power *powerOf(const llvm::Value *V) const {
    auto Found = Facts.find(V);
    return Found == Facts.end() ? nullptr : std::get_if<Power>(&Found->second);
  }
};

/// Each instruction that is run inside a loop or a call takes one from
/// \p Budget. Gives loops a preheader where they lack one.
Evaluation evaluate(llvm::Function &F, int64_t Budget);

using UnitSet = llvm::DenseSet<const Unit *>;

/// Which units a function still needs once some results are computed afresh.
struct Liveness {
  /// Units that must stay.
  UnitSet Kept;
  /// Units with a result that is replaced, and used.
  UnitSet Replaced;
};

/// Whether \p V is a constant or a canonical power.
bool isReplaceable(const Evaluation &E, const llvm::Value *V);

/// Supposes that the replaceable results of \p Cuts depend only on their bases.
/// Everything outside a unit is needed, and a local variable that is needed
/// keeps all the units that write it.
Liveness findLiveUnits(const llvm::Function &F, const Evaluation &E,
                       const UnitSet &Cuts);

/// Where units fill a local array with constants, makes its readers read a
/// constant table instead. Returns for each array the unit that did most.
llvm::SmallVector<const Unit *> tabulate(llvm::Function &F,
                                         const Evaluation &E);

void eraseDeadUnits(llvm::Function &F, const Evaluation &E,
                    const UnitSet &Kept);

} // namespace modfold

#endif
