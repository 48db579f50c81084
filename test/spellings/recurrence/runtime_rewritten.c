// A run-time modulus that falls by 2 every 64 rounds, and is tested for zero in
// each round. Nothing may be hoisted past the write or the test.
// RUN: %check(POLY1305)
#include "modulus_argument.h"

static fe modulus;

[[gnu::noinline]] static void lower_modulus(void) { modulus -= 2; }

void run(uint8_t *out, const uint8_t *in) {
  modulus = load_raw(in, N);
  fe x = load_raw(in, X), y = load_raw(in, Y);
  fe a = load_raw(in, A), b = load_raw(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    if (modulus != 0) {
      x %= modulus;
      y %= modulus;
      step(&x, &y, choice(in, i) ? a : b, modulus);
    }
    if (i % 64 == 63)
      lower_modulus();
  }
  store(out, x, y);
}
