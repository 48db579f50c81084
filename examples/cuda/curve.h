// The BN254 curve y^2 = x^3 + 3, for the host and the device alike.
#pragma once
#include <cuda_runtime.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(520) wide;

constexpr fe P =
    0x30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47__uwb;

// The point (x / z, y / z), or the point at infinity if z is 0.
struct Point {
  fe x, y, z;
};

__host__ __device__ inline fe add(fe a, fe b) { return ((wide)a + b) % P; }
__host__ __device__ inline fe sub(fe a, fe b) {
  return ((wide)a + P - b % P) % P;
}
__host__ __device__ inline fe mul(fe a, fe b) { return (wide)a * b % P; }

// a1 * b2 + b1 * a2 with one product, given a1 * a2 and b1 * b2.
__host__ __device__ inline fe cross(fe a1, fe b1, fe a2, fe b2, fe aa, fe bb) {
  return sub(mul(add(a1, b1), add(a2, b2)), add(aa, bb));
}

// The complete formulas of Renes, Costello and Batina. They also double a point
// and add infinity, so the threads of a warp never take different paths.
__host__ __device__ __forceinline__ Point add(Point p, Point q) {
  constexpr fe THREE_B = 9;
  fe xx = mul(p.x, q.x), yy = mul(p.y, q.y), zz = mul(p.z, q.z);
  fe xy = cross(p.x, p.y, q.x, q.y, xx, yy);
  fe yz = cross(p.y, p.z, q.y, q.z, yy, zz);
  fe xz = mul(THREE_B, cross(p.x, p.z, q.x, q.z, xx, zz));
  fe plus = add(yy, mul(THREE_B, zz)), minus = sub(yy, mul(THREE_B, zz));
  fe three_xx = mul(3, xx);
  return {sub(mul(xy, minus), mul(yz, xz)),
          add(mul(plus, minus), mul(three_xx, xz)),
          add(mul(yz, plus), mul(three_xx, xy))};
}
