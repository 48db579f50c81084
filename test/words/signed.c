// A signed remainder that feeds itself cannot run in lanes. It multiplies by a
// reciprocal, since a magnitude and a sign would lengthen the chain.

// RUN: %modfold -O2 -fno-unroll-loops -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=srem --implicit-check-not=cmovn

// CHECK-LABEL: @factorial(
// CHECK: ashr i64 %{{.*}}, 29
long factorial(long n) {
  long r = 1;
  for (long i = 1; i <= n; i++)
    r = r * i % 1000000007;
  return r;
}
