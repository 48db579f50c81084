// Decompose of FIPS 204 has no branch and no division, although its file never
// multiplies. A signed remainder keeps C's sign.
//
// RUN: %check timing %s
// RUN: %check timing %s --targets aarch64,cortex-m4,riscv64 --levels Oz

#include <modfold.h>
#include <stdint.h>

enum { Q = 8380417, ALPHA = 2 * (Q - 1) / 88 };

static void decompose(int32_t r, int32_t *high, int32_t *low) {
  r %= Q;
  if (r < 0)
    r += Q;
  *low = r % ALPHA;
  if (*low > ALPHA / 2)
    *low -= ALPHA;
  if (r - *low == Q - 1) {
    *high = 0;
    *low -= 1;
  } else {
    *high = (r - *low) / ALPHA;
  }
}

void run(MODFOLD_SECRET int32_t *out, MODFOLD_SECRET const int32_t *key) {
  for (int i = 0; i < 64; i++)
    decompose(key[i], &out[i], &out[64 + i]);
}
