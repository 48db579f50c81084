// Field operations on operands from global, shared and constant memory. The
// modulus is MODULUS, or without that macro a run-time value.
#include <cuda_runtime.h>

typedef unsigned _BitInt(BITS) fe;
typedef unsigned _BitInt(2 * BITS + 64) wide;

__constant__ fe constants[2];

extern "C" __global__ void field(fe *out, const fe *in, unsigned rounds) {
#ifdef MODULUS
  constexpr fe m = MODULUS;
#else
  // Clang 19 crashes if this is const and the type has padding.
  fe m = constants[1];
#endif
  __shared__ fe tile[64];
  unsigned thread = threadIdx.x;
  in += 2 * thread;
  out += 6 * thread;
  tile[thread] = in[1];
  __syncthreads();
  // The compiler cannot tell that this is the same element.
  fe a = in[0], b = tile[thread + rounds / 64], c = constants[0];

  out[0] = (wide)a * b % m;
  out[1] = ((wide)a + m - b % m) % m;
  out[2] = (wide)a * c / m;
  out[3] = a < b ? b - a : a >> (unsigned)b % BITS;
  fe x = a % m, y = b % m;
  for (unsigned i = 0; i < rounds; i++) {
    fe square = (wide)x * x % m;
    fe next = ((wide)square * y + (wide)x * c) % m;
    y = ((wide)x + y) % m;
    x = next;
  }
  out[4] = x;
  out[5] = y;
}
