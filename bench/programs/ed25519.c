// Signs with examples/ed25519, or with VERIFY checks the signature.
//   in:  seed (32) || public key (32) || signature (64) || message (2)
//   out: the signature, or with VERIFY one byte that says whether it is valid
#include "../../examples/ed25519/ed25519.h"

void run(uint8_t *out, const uint8_t *in) {
#ifdef VERIFY
  *out = ed25519_verify(in + 64, in + 128, 2, in + 32);
#else
  ed25519_sign(out, in + 128, 2, (const ed25519_key *)in);
#endif
}
