// Fermat's inversion modulo 2^127 - 1, in place.
#include <cuda_runtime.h>

typedef unsigned _BitInt(128) fe;
typedef unsigned _BitInt(256) wide;
constexpr fe P = ((fe)1 << 127) - 1;

extern "C" __global__ void invert(fe *values) {
  fe x = values[threadIdx.x], power = 1;
  for (fe e = P - 2; e; e >>= 1, x = (wide)x * x % P)
    if (e & 1)
      power = (wide)power * x % P;
  values[threadIdx.x] = power;
}
