// Ed25519 signatures (RFC 8032), laid out as a library in several files.
// Signing is constant time. Verification handles only public data, and is not.
#pragma once

#include "../../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

typedef struct {
  MODFOLD_SECRET uint8_t seed[32];
  MODFOLD_PUBLIC uint8_t public_key[32];
} ed25519_key;

// Derives the public key from 32 random bytes.
void ed25519_expand(ed25519_key *key, MODFOLD_SECRET const uint8_t seed[32]);

void ed25519_sign(uint8_t signature[64], const uint8_t *message, size_t size,
                  const ed25519_key *key);

bool ed25519_verify(const uint8_t signature[64], const uint8_t *message,
                    size_t size, const uint8_t public_key[32]);
