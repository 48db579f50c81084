// The shape of a Miller loop, calling a library in another file: f <- f^2 g, 32
// times.
//   in:  f || g, each 12 values of 48 bytes, big endian, taken modulo p
//   out: f
#include "../../include/modfold.h"
#include "tower.h"
#include <stddef.h>
#include <stdint.h>

enum { BYTES = 48, ROUNDS = 32 };
const size_t in_size = 24 * BYTES, out_size = 12 * BYTES;

static fp load(const uint8_t *bytes) {
  unsigned _BitInt(384) x = 0;
  for (int i = 0; i < BYTES; i++)
    x = x << 8 | bytes[i];
  return x % P;
}

static void store(uint8_t *bytes, fp x) {
  for (int i = BYTES - 1; i >= 0; i--, x >>= 8)
    bytes[i] = (uint8_t)x;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  fp12 x[2];
  for (int i = 0; i < 12; i++, in += 2 * BYTES)
    x[i / 6].c[i / 3 % 2].c[i % 3] = (fp2){load(in), load(in + BYTES)};
  for (int i = 0; i < ROUNDS; i++) {
    fp12_sqr(&x[0], &x[0]);
    fp12_mul(&x[0], &x[0], &x[1]);
  }
  for (int i = 0; i < 6; i++, out += 2 * BYTES) {
    store(out, x[0].c[i / 3].c[i % 3].re);
    store(out + BYTES, x[0].c[i / 3].c[i % 3].im);
  }
}
