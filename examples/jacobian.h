// Variable-base scalar multiplication on a prime-order curve y^2 = x^3 - 3x +
// b, by the method of the fastest libraries: Jacobian coordinates and signed
// 5-bit windows.
//
// Define BITS, FIELD_P and ORDER before including.
//   in:  scalar || x || y, each ceil(BITS / 8) bytes, big endian; the scalar is
//        arbitrary, x and y are taken modulo p and must lie on the curve
//   out: x || y; all zero for the point at infinity
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { BYTES = (BITS + 7) / 8, WINDOWS = (BITS + 4) / 5 };
const size_t in_size = 3 * BYTES, out_size = 2 * BYTES;

typedef unsigned _BitInt(BITS) fe;
typedef unsigned _BitInt(BITS + 8) scalar;
typedef unsigned _BitInt(2 * BITS) wide;
typedef struct {
  fe x, y, z;
} point;

static constexpr fe P = FIELD_P;
static constexpr scalar N = ORDER;

static fe add(fe a, fe b) { return ((wide)a + b) % P; }
static fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
static fe mul(fe a, fe b) { return (wide)a * b % P; }
static fe sqr(fe a) { return mul(a, a); }

static fe choose(bool first, fe a, fe b) {
  fe mask = -(fe)first;
  return (a & mask) | (b & ~mask);
}

static point choose_point(bool first, point a, point b) {
  return (point){choose(first, a.x, b.x), choose(first, a.y, b.y),
                 choose(first, a.z, b.z)};
}

// z^(p-2); the branch depends only on the public exponent.
static fe invert(fe z) {
  fe r = 1;
  for (int i = BITS - 1; i >= 0; i--) {
    r = sqr(r);
    if (((P - 2) >> i) & 1)
      r = mul(r, z);
  }
  return r;
}

static point point_double(point p) {
  fe zz = sqr(p.z), yy = sqr(p.y), s = mul(4, mul(p.x, yy));
  fe m = mul(3, mul(sub(p.x, zz), add(p.x, zz)));
  fe x = sub(sqr(m), add(s, s));
  return (point){x, sub(mul(m, sub(s, x)), mul(8, sqr(yy))),
                 mul(2, mul(p.y, p.z))};
}

// Either point may be infinity (z = 0); otherwise they must differ.
static point point_add(point p, point q) {
  fe pzz = sqr(p.z), qzz = sqr(q.z);
  fe u = mul(p.x, qzz), s = mul(p.y, mul(q.z, qzz));
  fe h = sub(mul(q.x, pzz), u), r = sub(mul(q.y, mul(p.z, pzz)), s);
  fe hh = sqr(h), hhh = mul(h, hh), v = mul(u, hh);
  fe x = sub(sub(sqr(r), hhh), add(v, v));
  point sum = {x, sub(mul(r, sub(v, x)), mul(s, hhh)), mul(h, mul(p.z, q.z))};
  return choose_point(p.z == 0, q, choose_point(q.z == 0, p, sum));
}

// The multiple that a signed window names, reading every entry.
static point lookup(const point table[16], uint32_t window) {
  uint32_t negative = window >> 5,
           digit = (((window ^ -negative) & 63) + 1) >> 1;
  point r = {};
  for (uint32_t i = 0; i < 16; i++)
    r = choose_point((((i + 1) ^ digit) - 1) >> 31, table[i], r);
  r.y = choose(negative, sub(0, r.y), r.y);
  return r;
}

static scalar load(const uint8_t *bytes) {
  scalar x = 0;
  for (int i = 0; i < BYTES; i++)
    x = x << 8 | bytes[i];
  return x;
}

static void store(uint8_t *bytes, fe x) {
  for (int i = BYTES - 1; i >= 0; i--, x >>= 8)
    bytes[i] = (uint8_t)x;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  // With k below 2^(BITS-1), no addition meets two equal points.
  scalar k = load(in) % N;
  bool negate = k >> (BITS - 1);
  k ^= (k ^ (N - k)) & -(scalar)negate;
  fe y = load(in + 2 * BYTES) % P;

  point table[16] = {{load(in + BYTES) % P, choose(negate, sub(0, y), y), 1}};
  for (int i = 1; i < 16; i++)
    table[i] =
        i % 2 ? point_double(table[i / 2]) : point_add(table[i - 1], table[0]);

  point acc = lookup(table, (uint32_t)(k << 1 >> 5 * (WINDOWS - 1)) & 63);
  for (int i = WINDOWS - 2; i >= 0; i--) {
    for (int j = 0; j < 5; j++)
      acc = point_double(acc);
    acc = point_add(acc, lookup(table, (uint32_t)(k << 1 >> 5 * i) & 63));
  }

  fe z_inverse = invert(acc.z), zz_inverse = sqr(z_inverse);
  store(out, mul(acc.x, zz_inverse));
  store(out + BYTES, mul(acc.y, mul(z_inverse, zz_inverse)));
}
