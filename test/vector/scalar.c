// What vectors would make slower stays scalar.
//
// RUN: %modfold -std=c23 -O2 -madx -mbmi2 -mavx512ifma -mavx512vl -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s

// Without avx512vl there are only vectors of eight lanes.
// RUN: %modfold -std=c23 -O2 -mavx512ifma -mllvm -modfold-lanes=4 -S %s -o - \
// RUN:   | FileCheck %s --check-prefix=EIGHT --implicit-check-not='vpmadd52{{.*}}ymm'
// EIGHT: vpmadd52{{.*}}zmm

#include "Inputs/field.h"

// CHECK-LABEL: define {{.*}} @four_chains(
// CHECK:         vpmadd52
void four_chains(fe *x, unsigned count) {
  fe a = x[0] % P, b = x[1] % P, c = x[2] % P, d = x[3] % P;
  while (count--)
    a = mul(a, a), b = mul(b, b), c = mul(c, c), d = mul(d, d);
  x[0] = a, x[1] = b, x[2] = c, x[3] = d;
}

// CHECK-LABEL: define {{.*}} @one_chain(
// CHECK-NOT:     vpmadd52
void one_chain(fe *x, unsigned count) {
  fe a = x[0] % P, b = x[1] % P;
  while (count--)
    a = add(mul(mul(a, a), b), 7);
  x[0] = a;
}

// The conversions would cost more than the products.
// CHECK-LABEL: define {{.*}} @two_products(
// CHECK-NOT:     vpmadd52
void two_products(fe *x) {
  fe a = mul(x[0], x[1]), b = mul(x[2], x[3]);
  x[0] = a, x[1] = b;
}

// Each load may see the store before it.
// CHECK-LABEL: define {{.*}} @through_memory(
// CHECK-NOT:     vpmadd52
void through_memory(fe *out, const fe *in) {
#pragma unroll
  for (int i = 0; i < 8; i++)
    out[i] = mul(mul(in[i], in[i]), in[i]);
}

// CHECK-LABEL: define {{.*}} @apart_in_memory(
// CHECK:         vpmadd52
void apart_in_memory(fe *restrict out, const fe *restrict in) {
#pragma unroll
  for (int i = 0; i < 8; i++)
    out[i] = mul(mul(in[i], in[i]), in[i]);
}

// CHECK-LABEL: define {{.*}} @end(
void end(void) {}
