// An exported function, which takes and gives canonical values: the first and
// last rounds reach it as a caller in another file would.
// RUN: %check(BN254)
#include "operations.h"
#include "step.h"

[[gnu::noinline]] void advance(fe *x, fe *y, fe k) { step(x, y, k); }

static void (*volatile from_outside)(fe *, fe *, fe) = advance;

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  from_outside(&x, &y, choice(in, 0) ? a : b);
  for (int i = 1; i < ROUNDS - 1; i++)
    advance(&x, &y, choice(in, i) ? a : b);
  from_outside(&x, &y, choice(in, ROUNDS - 1) ? a : b);
  store(out, x, y);
}
