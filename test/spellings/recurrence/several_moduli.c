// Two moduli in one function. Odd rounds work on a second pair, modulo p - 2,
// and the two pairs are added at the end.
// RUN: %check(POLY1305 POWER_OF_TEN)
#include "modulus_argument.h"

static constexpr fe Q = P - 2;

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  fe u = x % Q, v = y % Q, c = a % Q, d = b % Q;
  for (int i = 0; i < ROUNDS; i += 2) {
    step(&x, &y, choice(in, i) ? a : b, P);
    step(&u, &v, choice(in, i + 1) ? c : d, Q);
  }
  store(out, add(x, u, P), add(y, v, Q));
}
