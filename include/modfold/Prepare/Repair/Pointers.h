// Spells a pointer that leads to one of a few objects as selects between those,
// which the repair of tables takes apart.
//
//   fe *r[2] = {&a, &b}; *r[bit]   =>   *(bit ? &b : &a)

#ifndef MODFOLD_PREPARE_REPAIR_POINTERS_H
#define MODFOLD_PREPARE_REPAIR_POINTERS_H

#include "modfold/Prepare/Repair/Speculation.h"

namespace modfold {

/// For a pointer from a short table. Its entries have yet to be proved valid.
Obstacle spellAsChoice(llvm::LoadInst &Load, Objects &Memory);
/// For one that a loop exchanges with others, as a ladder may. A repair that \p
/// Trusts will touch each, whatever public conditions had ruled it out, so all
/// must then be alike.
Obstacle spellAsChoice(llvm::PHINode &Phi, bool Trusts, Objects &Memory);

} // namespace modfold

#endif
