// Numbers as 32 bytes, little endian.
#pragma once

#include <stdint.h>

typedef unsigned _BitInt(256) u256;

static inline u256 load(const uint8_t bytes[32]) {
  u256 x = 0;
  for (int i = 0; i < 32; i++)
    x |= (u256)bytes[i] << 8 * i;
  return x;
}

static inline void store(uint8_t bytes[32], u256 x) {
  for (int i = 0; i < 32; i++)
    bytes[i] = (uint8_t)(x >> 8 * i);
}
