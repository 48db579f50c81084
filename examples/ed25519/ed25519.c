#include "ed25519.h"
#include "point.h"
#include "scalar.h"
#include "sha512.h"

#include <string.h>

// Returns the secret scalar. The second half of the hash seeds the nonces.
static u256 secret_of(uint8_t hash[64], const uint8_t seed[32]) {
  sha512(hash, &(span){seed, 32}, 1);
  return (load(hash) & (((u256)1 << 254) - 8)) | (u256)1 << 254;
}

// Each point that is encoded here is published.
static void encode(uint8_t bytes[32], const point *p) {
  uint8_t own[32];
  point_encode(own, p);
  modfold_declassify_memory(own, 32);
  memcpy(bytes, own, 32);
}

static void encode_multiple(uint8_t bytes[32], u256 s) {
  point p;
  point_multiply_base(&p, s);
  encode(bytes, &p);
}

static u256 challenge(const uint8_t r[32], const uint8_t public_key[32],
                      const uint8_t *message, size_t size) {
  uint8_t hash[64];
  sha512(hash, (span[]){{r, 32}, {public_key, 32}, {message, size}}, 3);
  return modfold_declassify(scalar_from_hash(hash));
}

void ed25519_expand(ed25519_key *key, const uint8_t seed[32]) {
  uint8_t hash[64];
  memcpy(key->seed, seed, 32);
  encode_multiple(key->public_key, secret_of(hash, seed));
}

void ed25519_sign(uint8_t signature[64], const uint8_t *message, size_t size,
                  const ed25519_key *key) {
  uint8_t hash[64], nonce[64];
  u256 secret = secret_of(hash, key->seed);
  sha512(nonce, (span[]){{hash + 32, 32}, {message, size}}, 2);
  u256 r = scalar_from_hash(nonce);
  encode_multiple(signature, r);
  u256 k = challenge(signature, key->public_key, message, size);
  store(signature + 32, scalar_multiply_add(k, secret, r));
}

bool ed25519_verify(const uint8_t signature[64], const uint8_t *message,
                    size_t size, const uint8_t public_key[32]) {
  point a, r;
  u256 s = load(signature + 32);
  if (!scalar_is_reduced(s) || !point_decode(&a, public_key))
    return false;
  point_combine(&r, s, challenge(signature, public_key, message, size), &a);
  uint8_t expected[32];
  encode(expected, &r);
  return memcmp(expected, signature, 32) == 0;
}
