// Derives a key and signs with it, in the form that check-constant-time calls.
#include "../../../examples/ed25519/ed25519.h"

void sign(uint8_t signature[64], const uint8_t seed[32],
          const uint8_t message[40]) {
  ed25519_key key;
  ed25519_expand(&key, seed);
  ed25519_sign(signature, message, 40, &key);
}
