// Cortex-M55 chooses with instructions of its own. Cortex-M0 calls a routine
// for a long product, which is harmless if that is public.
//
// DEFINE: %{prove} = -std=c23 -O2 -ffreestanding -I%root/include -Rpass=modfold -c %s -o %t.o 2>&1 \
// DEFINE:   | FileCheck %s
// RUN: %modfold --target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55 %{prove}
// RUN: %modfold --target=thumbv6m-none-eabi %{prove}
// CHECK: scale is constant time

#include <modfold.h>
#include <stdint.h>

void scale(MODFOLD_SECRET uint32_t *x, MODFOLD_PUBLIC const uint32_t *table,
           MODFOLD_PUBLIC uint32_t m) {
  for (uint32_t i = 0; i < 50; i++) {
    uint32_t weight = (uint64_t)i * table[i] % m;
    x[i] = x[i] < weight ? x[i] + m : (uint64_t)x[i] * weight % 3329;
  }
}
