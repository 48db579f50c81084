// `q` is one variable and it is taken, so rounding a secret by it has no divide instruction at any
// level, although `q` was narrowed from a longer word.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -ffreestanding -S %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -O1 --target=x86_64-linux-gnu -ffreestanding -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+i?div}}

#include <stddef.h>
#include <stdint.h>
static uint32_t mul(uint32_t a, uint32_t b, uint32_t q) { return (uint64_t)a * b % q; }

void decrypt(uint32_t *m, const uint32_t *c, const uint32_t *s, size_t n, const uint64_t *settings) {
  uint32_t q = settings[0];
  for (size_t i = 0; i < n; i++) m[i] = ((uint64_t)mul(c[i], s[i], q) * 257 + q / 2) / q;
}
