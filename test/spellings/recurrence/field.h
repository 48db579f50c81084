// Every program in this folder spells one computation modulo p = MODULUS. For
// each of 256 secret choices:
//   k = choice ? a : b
//   (x, y) <- ((x + y) * (x - y) * k, x * y + k * (x + y))
// A few change it slightly, and say so.
//   in:  x || y || a || b || p || choices (32), little endian;
//        the first four are cut to the width of p and taken modulo p
//   out: x || y
#pragma once

#include "moduli.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WITH_SUFFIX(digits) digits##__uwb
#else
#define WITH_SUFFIX(digits) digits##uwb
#endif
#define LITERAL(digits) WITH_SUFFIX(digits)

typedef __typeof__(LITERAL(MODULUS)) fe;
enum {
  BITS = __builtin_popcountg(~(fe)0),
  BYTES = (BITS + 7) / 8,
  ROUNDS = 256
};
typedef unsigned _BitInt(2 * BITS) wide;

static constexpr fe P = LITERAL(MODULUS);

enum { X, Y, A, B, N, CHOICES };
extern const size_t in_size, out_size;
const size_t in_size = CHOICES * (size_t)BYTES + ROUNDS / 8,
             out_size = 2 * BYTES;

static inline fe load_raw(const uint8_t *in, int index) {
  unsigned _BitInt(8 * BYTES) x = 0;
  for (int i = BYTES - 1; i >= 0; i--)
    x = x << 8 | in[index * BYTES + i];
  return x;
}

static inline fe load(const uint8_t *in, int index) {
  return load_raw(in, index) % P;
}

static inline unsigned choice(const uint8_t *in, int round) {
  return in[CHOICES * (size_t)BYTES + round / 8] >> round % 8 & 1;
}

static inline void store(uint8_t *out, fe x, fe y) {
  for (int i = 0; i < BYTES; i++, x >>= 8, y >>= 8) {
    out[i] = (uint8_t)x;
    out[BYTES + i] = (uint8_t)y;
  }
}
