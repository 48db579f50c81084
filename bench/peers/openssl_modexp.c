// examples/modexp.h by OpenSSL's constant-time exponentiation.
#include "peer.h"
#include <openssl/bn.h>

static int size;
static BIGNUM *operands[3], *result;
static BN_CTX *context;

void prepare(const uint8_t *in, size_t in_size) {
  size = in_size / 3;
  for (int i = 0; i < 3; i++)
    operands[i] = BN_bin2bn(in + i * size, size, NULL);
  result = BN_new(), context = BN_CTX_new();
}

void run(uint8_t *out, const uint8_t *) {
  BN_mod_exp_mont_consttime(result, operands[0], operands[1], operands[2],
                            context, NULL);
  BN_bn2binpad(result, out, size);
}
