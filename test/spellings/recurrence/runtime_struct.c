// A run-time modulus in a struct, read by a function that is not inlined. A
// modulus of zero gives zeros.
//
// RUN: %check(POWER_OF_THREE)
#include "modulus_argument.h"

typedef struct {
  int rounds;
  fe modulus;
} context;

[[gnu::noinline]] static void advance(const context *c, fe *x, fe *y, fe k) {
  step(x, y, k, c->modulus);
}

static fe reduce(const context *c, fe x) {
  return c->modulus ? x % c->modulus : 0;
}

void run(uint8_t *out, const uint8_t *in) {
  context c = {.modulus = load_raw(in, N)};
  c.rounds = c.modulus ? ROUNDS : 0;
  fe x = reduce(&c, load_raw(in, X)), y = reduce(&c, load_raw(in, Y));
  fe a = reduce(&c, load_raw(in, A)), b = reduce(&c, load_raw(in, B));
  for (int i = 0; i < c.rounds; i++)
    advance(&c, &x, &y, choice(in, i) ? a : b);
  store(out, x, y);
}
