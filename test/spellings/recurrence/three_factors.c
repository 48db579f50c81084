// Whole formulas with one remainder each, one of them a product of three.
// RUN: %check(CURVE41417 DENSE95)
#include "field.h"

typedef unsigned _BitInt(3 * BITS + 2) triple;

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    triple k = choice(in, i) ? a : b;
    triple s = (triple)x + y, d = (triple)x + P - y;
    y = ((triple)x * y + k * s) % P;
    x = s * d * k % P;
  }
  store(out, x, y);
}
