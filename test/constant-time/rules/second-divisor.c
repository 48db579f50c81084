// ML-DSA's HighBits divides a secret residue by a second divisor. That leaves no divide instruction.
//
// RUN: %modfold -std=c23 -Oz --target=x86_64-linux-gnu -ffreestanding -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+i?div}}

#include <stdint.h>
enum { Q = 8380417, GAMMA = (Q - 1) / 32 };

void high_bits(uint32_t *high, const uint32_t *a, const uint32_t *secret) {
  for (int i = 0; i < 256; i++) {
    uint32_t r = (uint64_t)a[i] * secret[i] % Q;
    high[i] = (r + GAMMA - 1) / (2 * GAMMA) % 16;
  }
}
