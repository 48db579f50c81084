// A zero test in the middle of each round: x - y becomes 1 where it is 0.
// RUN: %check(MERSENNE127 POWER_OF_THREE)
#include "operations.h"

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    fe k = choice(in, i) ? a : b;
    fe s = add(x, y), d = sub(x, y);
    if (d == 0)
      d = 1;
    y = add(mul(x, y), mul(k, s));
    x = mul(mul(s, d), k);
  }
  store(out, x, y);
}
