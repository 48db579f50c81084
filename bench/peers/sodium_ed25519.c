// Ed25519 by libsodium, with the input and output of programs/ed25519.c.
#include "peer.h"
#include <sodium.h>
#include <stdlib.h>

void prepare(const uint8_t *, size_t) {
  if (sodium_init() < 0)
    abort();
}

void run(uint8_t *out, const uint8_t *in) {
#ifdef VERIFY
  *out = !crypto_sign_verify_detached(in + 64, in + 128, 2, in + 32);
#else
  crypto_sign_detached(out, NULL, in + 128, 2, in);
#endif
}
