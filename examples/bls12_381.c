// Arithmetic in Fp2 = Fp[i] / (i^2 + 1) over the BLS12-381 base field: repeat
// (a, b) <- (ab + (1 + i)b, a^2 - b) 256 times, then return a / b (0 if b = 0).
//   in:  a.re || a.im || b.re || b.im, 48 bytes each, big endian, taken
//        modulo p
//   out: re (48) || im (48)
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { BYTES = 48, ROUNDS = 256 };
const size_t in_size = 4 * BYTES, out_size = 2 * BYTES;

typedef unsigned _BitInt(381) fp;
typedef unsigned _BitInt(384) u384;
typedef unsigned _BitInt(768) u768;
typedef struct {
  fp re, im;
} fp2;

static constexpr fp P =
    0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaabuwb;

static fp add(fp a, fp b) { return ((u384)a + b) % P; }
static fp sub(fp a, fp b) { return ((u384)a + P - b) % P; }
static fp neg(fp a) { return (P - a) % P; }
static fp mul(fp a, fp b) { return (u768)a * b % P; }

// z^(p-2); the branch depends only on the public exponent.
static fp invert(fp z) {
  fp r = 1;
  for (fp e = P - 2; e != 0; e >>= 1) {
    if (e & 1)
      r = mul(r, z);
    z = mul(z, z);
  }
  return r;
}

static fp2 fp2_add(fp2 a, fp2 b) {
  return (fp2){add(a.re, b.re), add(a.im, b.im)};
}
static fp2 fp2_sub(fp2 a, fp2 b) {
  return (fp2){sub(a.re, b.re), sub(a.im, b.im)};
}

static fp2 fp2_mul(fp2 a, fp2 b) {
  fp rr = mul(a.re, b.re), ii = mul(a.im, b.im);
  fp cross = mul(add(a.re, a.im), add(b.re, b.im));
  return (fp2){sub(rr, ii), sub(cross, add(rr, ii))};
}

static fp2 fp2_sqr(fp2 a) {
  return (fp2){mul(add(a.re, a.im), sub(a.re, a.im)),
               mul(add(a.re, a.re), a.im)};
}

// Multiplies by 1 + i, the non-residue that defines Fp6.
static fp2 fp2_mul_xi(fp2 a) { return (fp2){sub(a.re, a.im), add(a.re, a.im)}; }

static fp2 fp2_invert(fp2 a) {
  fp scale = invert(add(mul(a.re, a.re), mul(a.im, a.im)));
  return (fp2){mul(a.re, scale), neg(mul(a.im, scale))};
}

static fp load(const uint8_t *bytes) {
  u384 x = 0;
  for (int i = 0; i < BYTES; i++)
    x = x << 8 | bytes[i];
  return x % P;
}

static void store(uint8_t *bytes, fp x) {
  for (int i = BYTES - 1; i >= 0; i--, x >>= 8)
    bytes[i] = (uint8_t)x;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  fp2 a = {load(in), load(in + BYTES)};
  fp2 b = {load(in + 2 * BYTES), load(in + 3 * BYTES)};
  for (int i = 0; i < ROUNDS; i++) {
    fp2 next = fp2_add(fp2_mul(a, b), fp2_mul_xi(b));
    b = fp2_sub(fp2_sqr(a), b);
    a = next;
  }
  fp2 quotient = fp2_mul(a, fp2_invert(b));
  store(out, quotient.re);
  store(out + BYTES, quotient.im);
}
