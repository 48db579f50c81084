// Arrays from malloc and calloc, which nothing else can see.
// RUN: %check(POWER_OF_THREE)
#include "operations.h"
#include "step.h"

#include <stdlib.h>

void run(uint8_t *out, const uint8_t *in) {
  fe a = load(in, A), b = load(in, B);
  fe *x = malloc((ROUNDS + 1) * sizeof *x), *y = calloc(ROUNDS + 1, sizeof *y);
  if (!x || !y)
    abort();
  x[0] = load(in, X);
  y[0] = load(in, Y);
  for (int i = 0; i < ROUNDS; i++) {
    x[i + 1] = x[i];
    y[i + 1] = add(y[i + 1], y[i]);
    step(&x[i + 1], &y[i + 1], choice(in, i) ? a : b);
  }
  store(out, x[ROUNDS], y[ROUNDS]);
  free(x);
  free(y);
}
