// programs/modmul.c by Montgomery multiplication on GMP's mpn layer.
#include "peer.h"
#include <gmp.h>
#include <string.h>

enum { LIMBS = 4, BYTES = LIMBS * sizeof(mp_limb_t) };

// Only y is in Montgomery form, so each product comes out in ordinary form.
static mp_limb_t p[LIMBS], y[LIMBS], minus_inverse;

void prepare(const uint8_t *in, size_t) {
  mp_limb_t shifted[2 * LIMBS] = {}, quotient[LIMBS + 1];
  memcpy(shifted + LIMBS, in + BYTES, BYTES);
  memcpy(p, in + 2 * BYTES, BYTES);
  mpn_tdiv_qr(quotient, y, 0, shifted, 2 * LIMBS, p, LIMBS);

  // Newton's iteration doubles the number of correct bits.
  minus_inverse = 1;
  for (int bits = 1; bits < GMP_LIMB_BITS; bits *= 2)
    minus_inverse *= 2 + minus_inverse * p[0];
}

void run(uint8_t *out, const uint8_t *in) {
  mp_limb_t x[LIMBS], t[2 * LIMBS];
  memcpy(x, in, BYTES);
  for (int i = 0; i < CHAIN_LENGTH; i++) {
    mpn_mul_n(t, x, y, LIMBS);
    // Each row clears its lowest word, which then keeps the row's carry.
    for (int j = 0; j < LIMBS; j++)
      t[j] = mpn_addmul_1(t + j, p, LIMBS, t[j] * minus_inverse);
    if (mpn_add_n(x, t + LIMBS, t, LIMBS) || mpn_cmp(x, p, LIMBS) >= 0)
      mpn_sub_n(x, x, p, LIMBS);
  }
  memcpy(out, x, BYTES);
}
