// Poly1305 by libsodium.
#include "peer.h"
#include <sodium.h>
#include <stdlib.h>

static size_t length;

void prepare(const uint8_t *, size_t in_size) {
  length = in_size - 32;
  if (sodium_init() < 0)
    abort();
}

void run(uint8_t *out, const uint8_t *in) {
  crypto_onetimeauth(out, in + 32, length, in);
}
