// Secrets that are passed by value, on the stack too, are wiped like others. So
// is a function that is optimised again in a link.
//
// REQUIRES: avx2
// RUN: %check wiped %s
// RUN: %check wiped %s --targets aarch64,armv7,cortex-m4,riscv64 --levels O2
// RUN: %check wiped %s --levels O2 --flag=-flto
// RUN: %check wiped %s --levels O2 --flag=-flto=thin

#include <modfold.h>
#include <stdint.h>

typedef struct {
  uint32_t words[9];
} block;

[[gnu::noinline]] uint64_t spread(MODFOLD_SECRET block b,
                                  MODFOLD_SECRET uint64_t x, uint32_t p0,
                                  uint32_t p1, uint32_t p2, uint32_t p3,
                                  uint32_t p4, uint32_t p5,
                                  MODFOLD_SECRET uint32_t y) {
  for (int i = 0; i < 9; i++)
    x = (x ^ b.words[(i + p0) & 7]) * 5 + y;
  return x + (p1 ^ p2 ^ p3 ^ p4 ^ p5);
}

void run(MODFOLD_SECRET uint64_t *out, MODFOLD_SECRET const block *key,
         MODFOLD_PUBLIC const uint32_t *in) {
  *out = spread(key[0], key[1].words[0], in[0], in[1], in[2], in[3], in[4],
                in[5], key[1].words[1]);
}
