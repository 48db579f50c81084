// Integers of BITS bits, a multiple of 64, in little-endian arrays.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { BYTES = BITS / 8 };
typedef unsigned _BitInt(BITS) num;
typedef unsigned _BitInt(2 * BITS) wide;

static inline num load(const uint8_t *in, int index) {
  num x;
  memcpy(&x, in + index * BYTES, BYTES);
  return x;
}

static inline void store(uint8_t *out, int index, num x) {
  memcpy(out + index * BYTES, &x, BYTES);
}
