// X448 by OpenSSL.
#include "peer.h"
#include <openssl/evp.h>

static EVP_PKEY_CTX *context;

void prepare(const uint8_t *in, size_t) {
  context = EVP_PKEY_CTX_new(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_X448, NULL, in, 56), NULL);
  EVP_PKEY_derive_init(context);
  EVP_PKEY_derive_set_peer(
      context, EVP_PKEY_new_raw_public_key(EVP_PKEY_X448, NULL, in + 56, 56));
}

void run(uint8_t *out, const uint8_t *) {
  EVP_PKEY_derive(context, out, &(size_t){56});
}
