// The plain spelling of the loop. Define add, sub and mul before including.
#pragma once

#include "step.h"

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++)
    step(&x, &y, choice(in, i) ? a : b);
  store(out, x, y);
}
