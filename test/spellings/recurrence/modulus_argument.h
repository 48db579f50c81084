// The plain spelling of one round, with the modulus as an argument.
#pragma once

#include "field.h"

static inline fe add(fe a, fe b, fe n) { return ((wide)a + b) % n; }
static inline fe sub(fe a, fe b, fe n) { return ((wide)a + n - b) % n; }
static inline fe mul(fe a, fe b, fe n) { return (wide)a * b % n; }

static inline void step(fe *x, fe *y, fe k, fe n) {
  fe s = add(*x, *y, n), d = sub(*x, *y, n);
  *y = add(mul(*x, *y, n), mul(k, s, n), n);
  *x = mul(mul(s, d, n), k, n);
}

static inline void iterate(uint8_t *out, const uint8_t *in, fe n) {
  fe x = load_raw(in, X) % n, y = load_raw(in, Y) % n;
  fe a = load_raw(in, A) % n, b = load_raw(in, B) % n;
  for (int i = 0; i < ROUNDS; i++)
    step(&x, &y, choice(in, i) ? a : b, n);
  store(out, x, y);
}
