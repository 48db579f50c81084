// A doubling in Jacobian coordinates is four products deep. Its first square
// moves to the iteration before, unless the loop stays scalar.
//
// DEFINE: %{cc} = %modfold -std=c23 -O2 -march=icelake-server -S -emit-llvm %s -o %t
// RUN: %{cc} -Rpass=modfold -mllvm -modfold-lanes=4 2>&1 | FileCheck %s
// CHECK: 8 products modulo 2^255 - 19 take 3 rounds of 4
//
// RUN: %{cc} -mllvm -debug-counter=modfold-vectorize=9 -mllvm -print-after=modfold-vectorize 2>&1 \
// RUN:   | grep 'call .*modfold.sum.* 1\*x0\*x0 mod' | count 2

#include "Inputs/field.h"

void doublings(fe *point, unsigned count) {
  fe x = point[0] % P, y = point[1] % P, z = point[2] % P;
  do {
    fe zz = mul(z, z), yy = mul(y, y), s = mul(x, yy);
    fe m = mul(sub(x, zz), add(x, zz));
    z = mul(y, z);
    x = sub(mul(m, m), add(s, s));
    y = sub(mul(m, sub(s, x)), mul(yy, yy));
  } while (--count);
  point[0] = x, point[1] = y, point[2] = z;
}
