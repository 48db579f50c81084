// An RSA-2048 private operation by the Chinese remainder theorem (RFC
// 8017, 5.1.2), with the key in a struct, as a library holds it.
//   in:  c (256) || dP || dQ || qInv || p || q (128 each), big endian; p and q
//   are odd out: m (256)
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { BITS = 1024, BYTES = BITS / 8 };
const size_t in_size = 7 * BYTES, out_size = 2 * BYTES;

typedef unsigned _BitInt(BITS) half;
typedef unsigned _BitInt(2 * BITS) full;
typedef struct {
  half modulus;
  const uint8_t *exponent;
} factor;
typedef struct {
  factor p, q;
  half q_inverse;
} private_key;

static half mul(half a, half b, const factor *f) {
  return (full)a * b % f->modulus;
}
static half sub(half a, half b, const factor *f) {
  return ((full)a + f->modulus - b % f->modulus) % f->modulus;
}

static half power(full c, const factor *f) {
  half table[16] = {1, c % f->modulus}, r = 1;
  for (int i = 2; i < 16; i++)
    table[i] = mul(table[i - 1], table[1], f);
  for (int i = 0; i < 2 * BYTES; i++) {
    uint32_t digit = f->exponent[i / 2] >> (i % 2 ? 0 : 4) & 15;
    half entry = 0;
    for (uint32_t j = 0; j < 16; j++)
      entry |= table[j] & -(half)(((j ^ digit) - 1) >> 31);
    for (int j = 0; j < 4; j++)
      r = mul(r, r, f);
    r = mul(r, entry, f);
  }
  return r;
}

void rsa_private(full *m, const full *c, const private_key *key) {
  half mp = power(*c, &key->p), mq = power(*c, &key->q);
  *m = mq + (full)key->q.modulus *
                mul(sub(mp, mq, &key->p), key->q_inverse, &key->p);
}

static full load(const uint8_t *bytes, int size) {
  full x = 0;
  for (int i = 0; i < size; i++)
    x = x << 8 | bytes[i];
  return x;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  // The quick code gives away the length of a modulus, and whether it is odd.
  modfold_declassify_memory(in + 5 * BYTES, 2 * BYTES);
  private_key key = {{load(in + 5 * BYTES, BYTES), in + 2 * BYTES},
                     {load(in + 6 * BYTES, BYTES), in + 3 * BYTES},
                     load(in + 4 * BYTES, BYTES)};
  full c = load(in, 2 * BYTES), m;
  rsa_private(&m, &c, &key);
  for (int i = 2 * BYTES - 1; i >= 0; i--, m >>= 8)
    out[i] = (uint8_t)m;
}
