// Each thread repeats (x, y) <- (xy, x + y) modulo MODULUS, which is by default
// the order of BN254.
#include <cuda_runtime.h>

#ifndef MODULUS
#define BITS 256
#define MODULUS                                                                \
  0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001__uwb
#endif

typedef unsigned _BitInt(BITS) fe;
typedef unsigned _BitInt(2 * BITS) wide;

extern "C" __global__ void chain(fe *values, int rounds) {
  const fe m = MODULUS;
  fe *pair = values + 2 * (blockIdx.x * blockDim.x + threadIdx.x);
  fe x = pair[0] % m, y = pair[1] % m;
#pragma nounroll
  for (int i = 0; i < rounds; i++) {
    fe product = (wide)x * y % m;
    y = ((wide)x + y) % m;
    x = product;
  }
  pair[0] = x;
  pair[1] = y;
}
