// examples/rsa_crt.c as OpenSSL's own RSA does it: both powers in one call,
// with the Montgomery constants cached.
#include "peer.h"
#include <openssl/bn.h>

enum { BYTES = 128 };
enum { DP, DQ, Q_INVERSE, P, Q, PARTS };
static BIGNUM *key[PARTS], *c, *cp, *cq, *mp, *mq;
static BN_MONT_CTX *mont_p, *mont_q;
static BN_CTX *context;

void prepare(const uint8_t *in, size_t) {
  c = BN_bin2bn(in, 2 * BYTES, NULL), context = BN_CTX_new();
  for (size_t i = 0; i < PARTS; i++)
    key[i] = BN_bin2bn(in + (2 + i) * BYTES, BYTES, NULL);
  cp = BN_new(), cq = BN_new(), mp = BN_new(), mq = BN_new();
  mont_p = BN_MONT_CTX_new(), mont_q = BN_MONT_CTX_new();
  BN_MONT_CTX_set(mont_p, key[P], context);
  BN_MONT_CTX_set(mont_q, key[Q], context);
}

void run(uint8_t *out, const uint8_t *) {
  BN_mod(cp, c, key[P], context), BN_mod(cq, c, key[Q], context);
  BN_mod_exp_mont_consttime_x2(mp, cp, key[DP], key[P], mont_p, mq, cq, key[DQ],
                               key[Q], mont_q, context);
  BN_mod_sub(mp, mp, mq, key[P], context);
  BN_mod_mul(mp, mp, key[Q_INVERSE], key[P], context);
  BN_mul(cp, mp, key[Q], context), BN_add(cp, cp, mq);
  BN_bn2binpad(cp, out, 2 * BYTES);
}
