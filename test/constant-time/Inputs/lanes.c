// A short loop with secret swaps, and a function that converts at both ends.
#include <stdint.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P = MODULUS;

static fe add(fe a, fe b) { return ((wide)a + b) % P; }
static fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
static fe mul(fe a, fe b) { return (wide)a * b % P; }

[[gnu::always_inline]] static inline void mix(fe *x) {
  fe y[8];
#pragma unroll
  for (int i = 0; i < 8; i++)
    y[i] = mul(x[i], x[(i + 1) % 8]);
#pragma unroll
  for (int i = 0; i < 8; i++)
    x[i] = mul(add(y[i], y[i ^ 1]), sub(y[i], y[i ^ 2]));
}

[[gnu::noinline]] static void mix_in_memory(fe *x) { mix(x); }

void lanes(fe *out, const fe *in) {
  fe x[8], y[8];
#pragma unroll
  for (int i = 0; i < 8; i++)
    x[i] = in[i] % P;
#pragma nounroll
  for (int round = 0; round < 6; round++) {
    fe difference = -(fe)((uint32_t)in[8] >> round & 1) & (x[0] ^ x[5]);
    x[0] ^= difference;
    x[5] ^= difference;
    mix(x);
  }
#pragma unroll
  for (int i = 0; i < 8; i++)
    y[i] = x[i];
  mix_in_memory(y);
  *out = add(y[0], y[7]);
}
