// A transform works on a copy of a row, and on a table of its own that is in Montgomery form. The
// exported table keeps its values.
//
// REQUIRES: avx2
// RUN: %modfold -std=c23 -O2 -march=x86-64-v3 -S -emit-llvm %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -O2 -march=x86-64-v3 %s -o %t && %t | FileCheck %s --check-prefix=RESULT
// CHECK: @twiddles = {{.*}} [i32 1, i32 4808193, i32 3765608,
// CHECK: @twiddles.{{[0-9]+}} = internal
// CHECK-LABEL: @transform(
// CHECK: alloca [64 x i32]
// Even the copy back runs in lanes.
// CHECK-NOT: store i32
// CHECK-LABEL: @main(
//
// This is Python's result.
// RESULT: 2fbbdd88a21f5cd6

#include <stdint.h>
#include <stdio.h>

enum { Q = 8380417 };
#define EIGHT(k) k, 4808194 - k, 3765607 + k, 3761513 + k, 0, 5496691 - k, 5234739 + k, Q - 1 - k
const uint32_t twiddles[64] = {EIGHT(1), EIGHT(0), EIGHT(2), EIGHT(3),
                               EIGHT(4), EIGHT(5), EIGHT(6), EIGHT(7)};

[[gnu::noinline]] void transform(uint32_t (*rows)[64], int count) {
  for (int row = 0; row < count; row++) {
    uint32_t *x = rows[row];
    for (int half = 32, k = 1; half >= 1; half /= 2)
      for (int start = 0; start < 64; start += 2 * half, k++)
        for (int j = start; j < start + half; j++) {
          uint32_t t = (uint64_t)twiddles[k] * x[j + half] % Q;
          x[j + half] = ((uint64_t)x[j] + Q - t) % Q;
          x[j] = ((uint64_t)x[j] + t) % Q;
        }
  }
}

int main(void) {
  uint32_t rows[3][64];
  for (uint32_t i = 0; i < 3 * 64; i++)
    rows[i / 64][i % 64] = i % 2 ? -i : Q - 1 + i / 2;
  transform(rows, 2);
  uint64_t digest = 0;
  for (int i = 0; i < 3 * 64; i++)
    digest = digest * 33 ^ rows[i / 64][i % 64];
  printf("%016lx\n", digest);
}
