// The back end would like to put the mask of each of these choices on a load or
// a store, which would then touch other bytes for other secrets.
//
// DEFINE: %{cc} = %modfold -std=c23 -O2 --target=x86_64-linux-gnu \
// DEFINE:   -ffreestanding -I %root/include -S %s -o -
// RUN: %{cc} -march=x86-64-v3 | FileCheck %s
// RUN: %{cc} -march=x86-64-v4 | FileCheck %s
// RUN: %{cc} -march=x86-64-v3 -DMODFOLD_UNCHECKED | FileCheck %s
// RUN: %{cc} -march=x86-64-v4 -DMODFOLD_UNCHECKED | FileCheck %s
//
// CHECK-NOT: {{maskmov|\(%r([^is]|si).*\{%k}}
// CHECK: vpmuludq
// CHECK-NOT: {{maskmov|\(%r([^is]|si).*\{%k}}

#include <modfold.h>
#include <stddef.h>
#include <stdint.h>

#define LOOP(name, statements)                                                 \
  void name(MODFOLD_SECRET uint32_t *restrict r,                               \
            MODFOLD_SECRET uint32_t *restrict s,                               \
            MODFOLD_SECRET const uint32_t *restrict a, size_t n) {             \
    for (size_t i = 0; i < n; i++) {                                           \
      uint32_t x = r[i], y = s[i], t = (uint64_t)a[i] * a[i] % 998244353;      \
      statements;                                                              \
    }                                                                          \
  }

LOOP(keep, r[i] = t & 1 ? t : x)
LOOP(pick, r[i] = t & 1 ? t : y)
LOOP(clear, r[i] = t & 1 ? 0 : y)
LOOP(add, r[i] = t & 1 ? t : t + y)
LOOP(blend, r[i] = (x & -(t > 5)) | (t & ~-(t > 5)))
LOOP(mask, r[i] = y & -(t > 5))
LOOP(scale, r[i] = t + (t < 7) * y)
LOOP(swap, r[i] = t & 1 ? x : y; s[i] = t & 1 ? y : x)
LOOP(compare, r[i] = (t > 100) & (y == 77) ? 1 : t)
