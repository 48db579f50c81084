// Products summed in a wide accumulator, with one final remainder.
// RUN: %check(P256)
#include "operations.h"

static fe dot(const fe *u, const fe *v, int length) {
  unsigned _BitInt(2 * BITS + 8) sum = 0;
  for (int i = 0; i < length; i++)
    sum += (wide)u[i] * v[i];
  return sum % P;
}

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    fe k = choice(in, i) ? a : b;
    fe s = add(x, y), d = sub(x, y);
    y = dot((fe[]){x, k}, (fe[]){y, s}, 2);
    x = mul(mul(s, d), k);
  }
  store(out, x, y);
}
