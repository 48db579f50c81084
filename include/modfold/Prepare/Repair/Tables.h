// Takes the secret out of an address.
//
//   x = table[digit];   =>   for (j...) x = j == digit ? table[j] : x;
//   x = *(c ? p : q);   =>   if (c) x = *p; else x = *q;
//
// The second form is a choice, and loses its branch like any other.

#ifndef MODFOLD_PREPARE_REPAIR_TABLES_H
#define MODFOLD_PREPARE_REPAIR_TABLES_H

#include "modfold/Prepare/Repair/Speculation.h"

namespace modfold {

class Secrecy;

/// A use of a pointer that depends on a secret, or of one to field values that
/// depends on data.
struct Lookup {
  llvm::WeakVH User;
  unsigned Operand;
  /// The indices that are not public, and the condition of a chosen pointer.
  llvm::SmallVector<llvm::WeakTrackingVH, 2> Secrets;
  bool IsOnFieldValue, IsSecret;
  Obstacle Why;
};

void findLookups(llvm::Function &F, Secrecy &Levels,
                 llvm::SmallVectorImpl<Lookup> &Into);

/// Returns whether it changed anything, and otherwise gives \p Wanted its
/// reason. A call that takes such a pointer is inlined, and has to be looked at
/// again.
bool repairLookup(Lookup &Wanted, Objects &Memory);

} // namespace modfold

#endif
