// A helper that takes on its caller's features still rounds its product.
//
// RUN: %modfold -std=gnu23 -O2 -S %s -o - | FileCheck %s --implicit-check-not=vfmadd
// CHECK: vmulsd

#include "Inputs/common.h"

volatile u64 sink;
KEEP double helper(u64 x, double a, double b, double c) {
  sink = (u128)x * x % P;
  return a * b + c;
}
[[gnu::target("avx2,fma")]] double caller(u64 x, double a, double b, double c) {
  return helper(x, a, b, c);
}
