// Modular exponentiation with a modulus known only at run time, using a fixed
// 4-bit window. The modulus is public and may be even or short.
//
// Define BITS before including.
//   in:  base || exponent || modulus, each ceil(BITS / 8) bytes, big endian;
//        the base and the modulus are cut to BITS bits
//   out: base^exponent mod modulus; zero if the modulus is zero
#include "../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

enum { BYTES = (BITS + 7) / 8 };
const size_t in_size = 3 * BYTES, out_size = BYTES;

typedef unsigned _BitInt(BITS) num;
typedef unsigned _BitInt(2 * BITS) wide;

static num mul(num a, num b, num n) { return (wide)a * b % n; }

// table[index], reading every entry.
static num lookup(const num table[16], uint32_t index) {
  num r = 0;
  for (uint32_t i = 0; i < 16; i++)
    r |= table[i] & -(num)(((i ^ index) - 1) >> 31);
  return r;
}

static num power(num base, const uint8_t exponent[BYTES], num n) {
  num table[16];
  table[0] = 1 % n;
  for (int i = 1; i < 16; i++)
    table[i] = mul(table[i - 1], base, n);

  num r = table[0];
  for (int i = 0; i < 2 * BYTES; i++) {
    for (int j = 0; j < 4; j++)
      r = mul(r, r, n);
    r = mul(r, lookup(table, (exponent[i / 2] >> (i % 2 ? 0 : 4)) & 15), n);
  }
  return r;
}

static num load(const uint8_t *bytes) {
  num x = 0;
  for (int i = 0; i < BYTES; i++)
    x = x << 8 | bytes[i];
  return x;
}

static void store(uint8_t *bytes, num x) {
  for (int i = BYTES - 1; i >= 0; i--, x >>= 8)
    bytes[i] = (uint8_t)x;
}

void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {
  modfold_declassify_memory(in + 2 * BYTES, BYTES);
  num n = load(in + 2 * BYTES);
  store(out, n == 0 ? 0 : power(load(in), in + BYTES, n));
}
