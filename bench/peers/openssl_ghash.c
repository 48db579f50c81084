// GHASH by OpenSSL's GCM. The key set-up is timed, as it is in the example.
#include "peer.h"
#include <openssl/modes.h>
#include <string.h>

static GCM128_CONTEXT *context;
static size_t length;

// Gives H for the zero block and zero for any other, so that the tag is the
// bare hash.
static void cipher(const uint8_t in[16], uint8_t out[16], const void *h) {
  static const uint8_t zero[16];
  memcpy(out, memcmp(in, zero, 16) == 0 ? h : zero, 16);
}

void prepare(const uint8_t *in, size_t in_size) {
  context = CRYPTO_gcm128_new((void *)in, cipher);
  length = in_size - 16;
}

void run(uint8_t *out, const uint8_t *in) {
  CRYPTO_gcm128_init(context, (void *)in, cipher);
  CRYPTO_gcm128_setiv(context, in, 12);
  CRYPTO_gcm128_aad(context, in + 16, length);
  CRYPTO_gcm128_tag(context, out, 16);
}
