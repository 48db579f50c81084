// Signed remainders, which stay negative until a correction at the end.
// RUN: %check(P224)
#include "field.h"

typedef _BitInt(2 * BITS + 4) integer;

static fe non_negative(integer x) { return x < 0 ? x + P : x; }

void run(uint8_t *out, const uint8_t *in) {
  integer x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    integer k = choice(in, i) ? a : b;
    integer s = (x + y) % P, d = (x - y) % P;
    y = (x * y % P + k * s % P) % P;
    x = s * d % P * k % P;
  }
  store(out, non_negative(x), non_negative(y));
}
