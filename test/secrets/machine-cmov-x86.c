// This mask becomes a cmov from memory, and then a branch. With repairs off,
// that is caught, and the same source is accepted if the cmov stays.
//
// RUN: %check timing %s --verdict
// RUN: %check caught %s --levels O2
// RUN: %check timing %s --levels O2 --unrepaired --verdict \
// RUN:   --flag=-mllvm --flag=-x86-cmov-converter=false

#include <modfold.h>
#include <stdint.h>

void run(MODFOLD_SECRET uint64_t *out, MODFOLD_SECRET const uint64_t *key) {
  uint64_t a = key[0], b = key[1] * key[2];
  uint64_t mask = -(uint64_t)(key[3] < key[4]);
  *out = (a & mask) | (b & ~mask);
}
