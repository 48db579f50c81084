// programs/multiply.c by GMP's mpn layer.
#include "peer.h"
#include <gmp.h>

static mp_size_t limbs;

void prepare(const uint8_t *, size_t in_size) {
  limbs = in_size / (2 * PRODUCTS * sizeof(mp_limb_t));
}

void run(uint8_t *out, const uint8_t *in) {
  const mp_limb_t *factors = (const mp_limb_t *)in;
  mp_limb_t *products = (mp_limb_t *)out;
  mp_size_t n = limbs;
  for (mp_size_t i = 0; i < 2 * n * PRODUCTS; i += 2 * n)
    mpn_mul_n(products + i, factors + i, factors + i + n, n);
}
