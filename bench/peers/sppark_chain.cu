// test/gpu/Inputs/chain.cu on the hand-written FIELD that sppark's HEADER
// defines.
#include <cuda_runtime.h>
#ifdef __CUDA_ARCH__
#include <cstdint>

#include HEADER

extern "C" __global__ void chain(FIELD *values, int rounds) {
  FIELD *pair = values + 2 * (blockIdx.x * blockDim.x + threadIdx.x);
  FIELD x = pair[0], y = pair[1];
  x.to(), y.to();
#pragma unroll 1
  for (int i = 0; i < rounds; i++) {
    FIELD product = x * y;
    y += x;
    x = product;
  }
  x.from(), y.from();
  pair[0] = x, pair[1] = y;
}
#endif
