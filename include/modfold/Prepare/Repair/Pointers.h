// Spells a pointer that a secret has picked as selects between a few objects,
// or as an index into one. The repair of tables takes both apart.
//
//   fe *r[2] = {&a, &b}; *r[bit]   =>   *(bit ? &b : &a)
//   if (bit) p++; *p               =>   if (bit) i++; t[i]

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

/// For a \p Pointer whose base is a phi or a select that leads only into one
/// object of known size. Returns null, or a base that is the same unless that
/// is null. Without marks, one that only counts through a block is left alone.
llvm::Value *spellAsIndex(llvm::Value *Pointer, bool MayBeNull, bool Trusts,
                          Objects &Memory);

} // namespace modfold

#endif
