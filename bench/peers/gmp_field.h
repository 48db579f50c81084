// Field arithmetic on GMP's mpn layer, for peers that run an example's own
// algorithm. Before including, define LIMBS, MODULUS (hexadecimal) and ORDER
// (1 for big endian, -1 for little endian).
#include "peer.h"
#include <gmp.h>

enum { BYTES = 8 * LIMBS };
typedef struct {
  mp_limb_t w[LIMBS];
} fp;

static fp P;

void prepare(const uint8_t *, size_t) {
  mpz_t p;
  mpz_init_set_str(p, MODULUS, 16);
  mpn_copyi(P.w, mpz_limbs_read(p), LIMBS);
  mpz_clear(p);
}

static fp reduce(const mp_limb_t *x, int limbs) {
  mp_limb_t quotient[LIMBS + 1];
  fp r;
  mpn_tdiv_qr(quotient, r.w, 0, x, limbs, P.w, LIMBS);
  return r;
}

static fp add(fp a, fp b) {
  if (mpn_add_n(a.w, a.w, b.w, LIMBS) || mpn_cmp(a.w, P.w, LIMBS) >= 0)
    mpn_sub_n(a.w, a.w, P.w, LIMBS);
  return a;
}

static fp sub(fp a, fp b) {
  if (mpn_sub_n(a.w, a.w, b.w, LIMBS))
    mpn_add_n(a.w, a.w, P.w, LIMBS);
  return a;
}

static fp mul(fp a, fp b) {
  mp_limb_t product[2 * LIMBS];
  mpn_mul_n(product, a.w, b.w, LIMBS);
  return reduce(product, 2 * LIMBS);
}

static fp sqr(fp a) {
  mp_limb_t product[2 * LIMBS];
  mpn_sqr(product, a.w, LIMBS);
  return reduce(product, 2 * LIMBS);
}

static fp invert(fp z) {
  fp r = {{1}}, e = sub((fp){}, (fp){{2}});
  for (int i = mpn_sizeinbase(e.w, LIMBS, 2) - 1; i >= 0; i--) {
    r = sqr(r);
    if (e.w[i / 64] >> i % 64 & 1)
      r = mul(r, z);
  }
  return r;
}

static fp load(const uint8_t *bytes) {
  fp x = {};
  for (int i = 0; i < BYTES; i++)
    x.w[i / 8] |= (mp_limb_t)bytes[ORDER < 0 ? i : BYTES - 1 - i] << i % 8 * 8;
  return reduce(x.w, LIMBS);
}

static void store(uint8_t *bytes, fp x) {
  for (int i = 0; i < BYTES; i++)
    bytes[ORDER < 0 ? i : BYTES - 1 - i] = x.w[i / 8] >> i % 8 * 8;
}
