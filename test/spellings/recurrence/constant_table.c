// Round constants from a table, which are added to k.
// RUN: %check(BN254)
#include "operations.h"
#include "step.h"

static const fe CONSTANTS[] = {0, 1, P - 1, P / 3, P / 7};

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    fe k = choice(in, i) ? a : b;
    step(&x, &y, add(k, CONSTANTS[i % 5]));
  }
  store(out, x, y);
}
