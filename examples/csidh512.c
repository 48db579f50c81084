// x-only Montgomery ladder on y^2 = x^3 + Ax^2 + x (or its twist) over the
// CSIDH-512 field, p = 4 * (3 * 5 * 7 * ... * 373) * 587 - 1.
//   in:  scalar (64) || x (64) || A (64), little endian; x and A are taken
//        modulo p, and A must not be 2 or -2
//   out: x (64); zero for the point at infinity
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { BYTES = 64 };
const size_t in_size = 3 * BYTES, out_size = BYTES;

typedef unsigned _BitInt(512) fp;
typedef unsigned _BitInt(1024) wide;
typedef struct {
  fp x, z;
} point;

static constexpr fp P =
    0x65b48e8f740f89bffc8ab0d15e3e4c4ab42d083aedc88c425afbfcc69322c9cda7aac6c567f35507516730cc1f0b4f25c2721bf457aca8351b81b90533c6c87buwb;

// p < 2^511, so the sum of two field elements fits in an fp.
static fp add(fp a, fp b) { return (a + b) % P; }
static fp sub(fp a, fp b) { return (a + P - b) % P; }
static fp mul(fp a, fp b) { return (wide)a * b % P; }
static fp sqr(fp a) { return mul(a, a); }

// z^(p-2); the branch depends only on the public exponent.
static fp invert(fp z) {
  fp r = 1;
  for (int i = 510; i >= 0; i--) {
    r = sqr(r);
    if (((P - 2) >> i) & 1)
      r = mul(r, z);
  }
  return r;
}

// (p, q) <- (2p, p + q), where x is the x-coordinate of q - p and a24 is
// (A + 2) / 4.
static void ladder_step(point *p, point *q, fp x, fp a24) {
  fp a = add(p->x, p->z), aa = sqr(a);
  fp b = sub(p->x, p->z), bb = sqr(b);
  fp e = sub(aa, bb);
  fp da = mul(sub(q->x, q->z), a);
  fp cb = mul(add(q->x, q->z), b);
  *p = (point){mul(aa, bb), mul(e, add(bb, mul(a24, e)))};
  *q = (point){sqr(add(da, cb)), mul(x, sqr(sub(da, cb)))};
}

static void cswap(unsigned swap, point *p, point *q) {
  fp mask = -(fp)swap;
  fp dx = mask & (p->x ^ q->x), dz = mask & (p->z ^ q->z);
  *p = (point){p->x ^ dx, p->z ^ dz};
  *q = (point){q->x ^ dx, q->z ^ dz};
}

static fp load(const uint8_t *bytes) {
  fp x = 0;
  for (int i = BYTES - 1; i >= 0; i--)
    x = x << 8 | bytes[i];
  return x % P;
}

static void store(uint8_t *bytes, fp x) {
  for (int i = 0; i < BYTES; i++, x >>= 8)
    bytes[i] = (uint8_t)x;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  constexpr fp quarter = (P + 1) / 4;
  fp x = load(in + BYTES);
  fp a24 = mul(add(load(in + 2 * BYTES), 2), quarter);

  point p = {1, 0}, q = {x, 1};
  unsigned swap = 0;
  for (int i = 8 * BYTES - 1; i >= 0; i--) {
    unsigned bit = (in[i / 8] >> i % 8) & 1;
    cswap(swap ^ bit, &p, &q);
    swap = bit;
    ladder_step(&p, &q, x, a24);
  }
  cswap(swap, &p, &q);
  store(out, mul(p.x, invert(p.z)));
}
