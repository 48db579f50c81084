// A masked swap as a select.
// RUN: %check(CURVE41417)
#include "operations.h"
#include "step.h"

static void cswap(unsigned swap, fe *a, fe *b) {
  fe difference = (*a ^ *b) & -(fe)swap;
  *a ^= difference;
  *b ^= difference;
}

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    cswap(choice(in, i), &a, &b);
    step(&x, &y, b);
    cswap(choice(in, i), &a, &b);
  }
  store(out, x, y);
}
