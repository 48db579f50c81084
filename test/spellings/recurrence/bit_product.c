// A product with a bit as a select.
// RUN: %check(STARK252)
#include "operations.h"
#include "step.h"

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    fe bit = choice(in, i);
    step(&x, &y, bit * a + (1 - bit) * b);
  }
  store(out, x, y);
}
