// X25519 by libsodium.
#include "peer.h"
#include <sodium.h>
#include <stdlib.h>

// Without sodium_init() the library keeps its slow reference code.
void prepare(const uint8_t *, size_t) {
  if (sodium_init() < 0)
    abort();
}

void run(uint8_t *out, const uint8_t *in) {
  if (crypto_scalarmult(out, in, in + 32))
    abort();
}
