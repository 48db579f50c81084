// The algorithm of examples/bls12_381.c on GMP's mpn layer.
#define LIMBS 6
#define ORDER 1
#define MODULUS                                                                \
  "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb1" \
  "53ffffb9feffffffffaaab"
#include "gmp_field.h"

typedef struct {
  fp re, im;
} fp2;

static fp2 fp2_mul(fp2 a, fp2 b) {
  fp rr = mul(a.re, b.re), ii = mul(a.im, b.im);
  return (fp2){sub(rr, ii),
               sub(mul(add(a.re, a.im), add(b.re, b.im)), add(rr, ii))};
}

void run(uint8_t *out, const uint8_t *in) {
  fp2 a = {load(in), load(in + BYTES)},
      b = {load(in + 2 * BYTES), load(in + 3 * BYTES)};
  for (int i = 0; i < 256; i++) {
    fp2 ab = fp2_mul(a, b);
    fp2 next = {add(ab.re, sub(b.re, b.im)), add(ab.im, add(b.re, b.im))};
    b = (fp2){sub(mul(add(a.re, a.im), sub(a.re, a.im)), b.re),
              sub(mul(add(a.re, a.re), a.im), b.im)};
    a = next;
  }
  fp scale = invert(add(sqr(b.re), sqr(b.im)));
  fp2 quotient =
      fp2_mul(a, (fp2){mul(b.re, scale), sub((fp){}, mul(b.im, scale))});
  store(out, quotient.re);
  store(out + BYTES, quotient.im);
}
