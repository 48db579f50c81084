// Scalar multiplication on NIST B-233, y^2 + xy = x^3 + x^2 + b over
// GF(2)[t] / (t^233 + t^74 + 1), with the ladder of Lopez and Dahab.
//   in:  scalar || x || y, 30 bytes each, big endian; the point has prime order
//   out: x (30); zero for the point at infinity
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { M = 233, BYTES = 30 };
const size_t in_size = 3 * BYTES, out_size = BYTES;

typedef unsigned _BitInt(M) gf;
typedef unsigned _BitInt(2 * M) wide;

static constexpr wide F = (wide)1 << M | (wide)1 << 74 | 1;
static constexpr gf B =
    0x66647ede6c332c7f8c0923bb58213b333b20e9ce4281fe115f7d8f90aduwb;

static wide polynomial_product(gf a, gf b) {
  wide r = 0;
  for (int i = 0; i < M; i++)
    r ^= (wide)a << i & -(wide)(b >> i & 1);
  return r;
}

static gf polynomial_remainder(wide r) {
  for (int i = 2 * M - 2; i >= M; i--)
    r ^= F << (i - M) & -(r >> i & 1);
  return r;
}

static gf mul(gf a, gf b) {
  return polynomial_remainder(polynomial_product(a, b));
}
static gf sqr(gf a) { return mul(a, a); }

// z^(2^M - 2)
static gf invert(gf z) {
  gf r = 1;
  for (int i = 1; i < M; i++) {
    z = sqr(z);
    r = mul(r, z);
  }
  return r;
}

static void swap(gf *a, gf *b, unsigned bit) {
  gf d = (*a ^ *b) & -(gf)(bit & 1);
  *a ^= d;
  *b ^= d;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  gf x = 0;
  for (int i = 0; i < BYTES; i++)
    x = x << 8 | in[BYTES + i];

  gf x1 = 1, z1 = 0, x2 = x, z2 = 1;
  for (int i = 0; i < 8 * BYTES; i++) {
    unsigned bit = in[i / 8] >> (7 - i % 8);
    swap(&x1, &x2, bit);
    swap(&z1, &z2, bit);
    gf s = mul(x1, z2), t = mul(x2, z1), xx = sqr(x1), zz = sqr(z1);
    z2 = sqr(s ^ t);
    x2 = mul(x, z2) ^ mul(s, t);
    x1 = sqr(xx) ^ mul(B, sqr(zz));
    z1 = mul(xx, zz);
    swap(&x1, &x2, bit);
    swap(&z1, &z2, bit);
  }

  x = mul(x1, invert(z1));
  for (int i = BYTES - 1; i >= 0; i--, x >>= 8)
    out[i] = (uint8_t)x;
}
