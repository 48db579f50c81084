// Loops that LLVM widens are proved, whatever vectors the processor has.
//
// DEFINE: %{cc} = %modfold -std=c23 -O3 -ffreestanding -I %root/include \
// DEFINE:   -Rpass=modfold -c %s -o %t.o
// RUN: %{cc} --target=aarch64-linux-gnu 2>&1 | FileCheck %s
// RUN: %{cc} --target=aarch64-linux-gnu -mcpu=neoverse-v2 2>&1 | FileCheck %s
// RUN: %{cc} --target=riscv64-linux-gnu -march=rv64gcv 2>&1 | FileCheck %s
// RUN: %{cc} --target=armv7a-linux-gnueabihf -mfpu=neon 2>&1 | FileCheck %s
// RUN: %{cc} --target=x86_64-linux-gnu -march=sapphirerapids 2>&1 | FileCheck %s
// RUN: %{cc} --target=x86_64-linux-gnu -march=znver4 2>&1 | FileCheck %s

#include <modfold.h>
#include <stddef.h>
#include <stdint.h>

// CHECK-DAG: copy_if is constant time
void copy_if(MODFOLD_SECRET uint8_t *r, MODFOLD_SECRET const uint8_t *x,
             size_t n, MODFOLD_SECRET int is) {
  for (size_t i = 0; i < n; i++)
    if (is)
      r[i] = x[i];
}

// CHECK-DAG: round_away is constant time
void round_away(MODFOLD_SECRET int32_t *r, MODFOLD_SECRET const int32_t *x,
                size_t n) {
  for (size_t i = 0; i < n; i++)
    r[i] = x[i] % 190464 > 0 ? x[i] + 1 : x[i] - 1;
}

// CHECK-DAG: dot is constant time
MODFOLD_SECRET int32_t dot(MODFOLD_SECRET const int16_t *x,
                           MODFOLD_SECRET const int16_t *y, size_t n) {
  int32_t sum = 0;
  for (size_t i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

// ARMv7 divides in a routine.
// CHECK-DAG: regroup is constant time
void regroup(MODFOLD_SECRET uint16_t *r, MODFOLD_PUBLIC unsigned n,
             MODFOLD_PUBLIC unsigned k) {
  for (unsigned i = 0; i < n; i++)
    r[i] += r[(i + n) / k];
}
