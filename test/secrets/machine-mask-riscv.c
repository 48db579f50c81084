// LLVM turns this mask into a select, which is a branch on RISC-V. With repairs
// off, that is caught there, and the same source is accepted on AArch64.
//
// RUN: %check timing %s --targets riscv64 --verdict
// RUN: %check caught %s --targets riscv64 --levels O2
// RUN: %check timing %s --targets aarch64 --levels O2 --unrepaired --verdict

#include <modfold.h>
#include <stdint.h>

void run(MODFOLD_SECRET uint64_t *out, MODFOLD_SECRET const uint64_t *key) {
  uint64_t a = key[0] * key[1], b = key[2] ^ key[3];
  uint64_t mask = -(uint64_t)(key[4] < key[5]);
  *out = (a & mask) | (b & ~mask);
}
