// Which units a function still needs once some results are computed afresh.

#ifndef MODFOLD_PREPARE_POWERS_LIVENESS_H
#define MODFOLD_PREPARE_POWERS_LIVENESS_H

#include "modfold/Prepare/Powers/Evaluation.h"
#include "llvm/ADT/DenseSet.h"

namespace modfold {

using UnitSet = llvm::DenseSet<const Unit *>;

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

void eraseDeadUnits(llvm::Function &F, const Evaluation &E,
                    const UnitSet &Kept);

} // namespace modfold

#endif
