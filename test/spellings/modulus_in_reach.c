// A loop whose stores could change its modulus, and in the second call do.
//   in:  a || m
//   out: the array, twice
// RUN: %check(64 256)
#include "numbers.h"

enum { LENGTH = 6 };
const size_t in_size = 2 * BYTES, out_size = 2 * LENGTH * BYTES;

[[gnu::noinline]] void scale(num *x, const num *by, const num *modulus, int n) {
  for (int i = 0; i < n; i++)
    x[i] = (wide)x[i] * *by % *modulus | 1;
}

void run(uint8_t *out, const uint8_t *in) {
  num a = load(in, 0), m = load(in, 1) | 1, x[LENGTH];
  for (int i = 0; i < LENGTH; i++)
    x[i] = a + i;
  scale(x, &a, &m, LENGTH);
  memcpy(out, x, sizeof x);
  scale(x, &x[1], &x[3], LENGTH);
  memcpy(out + sizeof x, x, sizeof x);
}
