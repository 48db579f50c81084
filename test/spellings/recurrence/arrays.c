// Arrays filled by one loop and read by another.
// RUN: %check(POWER_OF_THREE)
#include "operations.h"
#include "step.h"

void run(uint8_t *out, const uint8_t *in) {
  fe a = load(in, A), b = load(in, B), k[ROUNDS];
  for (int i = 0; i < ROUNDS; i++)
    k[i] = choice(in, i) ? a : b;

  fe x[ROUNDS + 1], y[ROUNDS + 1];
  x[0] = load(in, X);
  y[0] = load(in, Y);
  for (int i = 0; i < ROUNDS; i++) {
    x[i + 1] = x[i];
    y[i + 1] = y[i];
    step(&x[i + 1], &y[i + 1], k[i]);
  }
  store(out, x[ROUNDS], y[ROUNDS]);
}
