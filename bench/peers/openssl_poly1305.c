// Poly1305 by OpenSSL.
#include "peer.h"
#include <openssl/evp.h>

static EVP_MAC_CTX *context;
static size_t length;

void prepare(const uint8_t *, size_t in_size) {
  context = EVP_MAC_CTX_new(EVP_MAC_fetch(NULL, "POLY1305", NULL));
  length = in_size - 32;
}

void run(uint8_t *out, const uint8_t *in) {
  EVP_MAC_init(context, in, 32, NULL);
  EVP_MAC_update(context, in + 32, length);
  EVP_MAC_final(context, out, &(size_t){0}, 16);
}
