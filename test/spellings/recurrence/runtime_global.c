// A run-time modulus in an exported global. A modulus of zero gives zeros.
// RUN: %check(P192)
#include "field.h"

fe modulus;

static fe add(fe a, fe b) { return ((wide)a + b) % modulus; }
static fe sub(fe a, fe b) { return ((wide)a + modulus - b) % modulus; }
static fe mul(fe a, fe b) { return (wide)a * b % modulus; }

#include "step.h"

static fe reduce(fe x) { return modulus ? x % modulus : 0; }

void run(uint8_t *out, const uint8_t *in) {
  modulus = load_raw(in, N);
  fe x = reduce(load_raw(in, X)), y = reduce(load_raw(in, Y));
  fe a = reduce(load_raw(in, A)), b = reduce(load_raw(in, B));
  for (int i = 0; i < ROUNDS && modulus != 0; i++)
    step(&x, &y, choice(in, i) ? a : b);
  store(out, x, y);
}
