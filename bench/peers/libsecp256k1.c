// secp256k1 by libsecp256k1's constant-time ECDH multiplication.
#include "peer.h"
#include <secp256k1_ecdh.h>
#include <stdlib.h>
#include <string.h>

static secp256k1_context *context;
static secp256k1_pubkey point;

static int copy_point(uint8_t *out, const uint8_t *x, const uint8_t *y,
                      void *) {
  memcpy(out, x, 32), memcpy(out + 32, y, 32);
  return 1;
}

void prepare(const uint8_t *in, size_t) {
  uint8_t encoded[65] = {4};
  memcpy(encoded + 1, in + 32, 64);
  context = secp256k1_context_create(SECP256K1_CONTEXT_NONE);
  if (!secp256k1_ec_pubkey_parse(context, &point, encoded, 65))
    abort();
}

void run(uint8_t *out, const uint8_t *in) {
  if (!secp256k1_ecdh(context, out, &point, in, copy_point, NULL))
    abort();
}
