// Poly1305 (RFC 8439). poly1305() takes any length, and run() a fixed one.
//   in:  r (16) || s (16) || message (1024); any byte values
//   out: tag (16)
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { KEY_BYTES = 32, MESSAGE_BYTES = 1024 };
const size_t in_size = KEY_BYTES + MESSAGE_BYTES, out_size = 16;

typedef unsigned _BitInt(128) u128;
typedef unsigned _BitInt(130) fe;
typedef unsigned _BitInt(260) wide;

static constexpr fe P = ((wide)1 << 130) - 5;

static fe add(fe a, fe b) { return ((wide)a + b) % P; }
static fe mul(fe a, fe b) { return (wide)a * b % P; }

static u128 load(const uint8_t *bytes) {
  u128 x = 0;
  for (int i = 0; i < 16; i++)
    x |= (u128)bytes[i] << 8 * i;
  return x;
}

static void store(uint8_t *bytes, u128 x) {
  for (int i = 0; i < 16; i++)
    bytes[i] = (uint8_t)(x >> 8 * i);
}

void poly1305(uint8_t tag[16], const uint8_t key[KEY_BYTES],
              const uint8_t *message, size_t length) {
  fe r = load(key) & 0x0ffffffc0ffffffc0ffffffc0fffffffuwb;
  u128 s = load(key + 16);

  fe acc = 0;
  for (; length >= 16; message += 16, length -= 16) {
    fe block = load(message) | (fe)1 << 128;
    acc = mul(add(acc, block), r);
  }
  if (length > 0) {
    uint8_t last[16] = {};
    memcpy(last, message, length);
    last[length] = 1;
    acc = mul(add(acc, load(last)), r);
  }
  store(tag, (u128)acc + s);
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  poly1305(out, in, in + KEY_BYTES, MESSAGE_BYTES);
}
