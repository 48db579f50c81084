// Helpers that are not inlined, on pointers that may alias.
// RUN: %check(BRAINPOOL256)
#include "field.h"

[[gnu::noinline]] static void add(fe *r, const fe *a, const fe *b) {
  *r = ((wide)*a + *b) % P;
}

[[gnu::noinline]] static void sub(fe *r, const fe *a, const fe *b) {
  *r = ((wide)*a + P - *b) % P;
}

[[gnu::noinline]] static void mul(fe *r, const fe *a, const fe *b) {
  *r = (wide)*a * *b % P;
}

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    fe k = choice(in, i) ? a : b, s, d;
    add(&s, &x, &y);
    sub(&d, &x, &y);
    mul(&y, &x, &y);
    mul(&x, &s, &d);
    mul(&x, &x, &k);
    mul(&s, &k, &s);
    add(&y, &y, &s);
  }
  store(out, x, y);
}
