// Adds a batch of curve points on the GPU, and checks every sum on the host.
#include "curve.h"

#include <stdio.h>
#include <stdlib.h>

__global__ void add_points(Point *sums, const Point *left, const Point *right,
                           unsigned count) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    sums[i] = add(left[i], right[i]);
}

static void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  exit(EXIT_FAILURE);
}

static bool same(const Point &p, const Point &q) {
  return p.y != 0 && mul(p.x, q.y) == mul(q.x, p.y) &&
         mul(p.z, q.y) == mul(q.z, p.y);
}

int main() {
  constexpr unsigned COUNT = 1 << 16, BLOCK = 128;
  constexpr Point GENERATOR = {1, 2, 1};
  Point *multiples, *sums;
  check(cudaMallocManaged(&multiples, 2 * COUNT * sizeof(Point)));
  check(cudaMallocManaged(&sums, COUNT * sizeof(Point)));
  multiples[0] = {0, 1, 0};
  for (unsigned i = 1; i < 2 * COUNT; i++)
    multiples[i] = add(multiples[i - 1], GENERATOR);

  // With G the generator, iG + (i + 1)G is (2i + 1)G.
  add_points<<<COUNT / BLOCK, BLOCK>>>(sums, multiples, multiples + 1, COUNT);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  unsigned wrong = 0;
  for (unsigned i = 0; i < COUNT; i++)
    wrong += !same(sums[i], multiples[2 * i + 1]);
  printf("%u sums, %u wrong\n", COUNT, wrong);
  check(cudaFree(multiples));
  check(cudaFree(sums));
  return wrong != 0;
}
