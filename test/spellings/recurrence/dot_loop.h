// The loop with a dot product in it. Define dot before including.
#pragma once

#include "operations.h"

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
