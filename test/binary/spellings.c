// Loops as they are found in real code are recognised, and the linear layers of
// ciphers are not. Results are those of stock Clang.
//
// RUN: %clang -std=c23 -O2 %s -o %t.stock && %t.stock > %t.expected
// RUN: %modfold -std=c23 -O2 -Rpass=modfold -fno-caret-diagnostics %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='these shifts'
// RUN: %t | diff - %t.expected

#include <stdint.h>
#include <stdio.h>

uint8_t peasant(uint8_t a, uint8_t b) {
  uint8_t p = 0;
  // CHECK-DAG: [[@LINE+1]]:{{.*}} these shifts are arithmetic modulo x^8 + x^4 + x^3 + x + 1
  while (a != 0 && b != 0) {
    if (b & 1)
      p ^= a;
    a = a & 0x80 ? a << 1 ^ 0x11b : a << 1;
    b >>= 1;
  }
  return p;
}

uint64_t two_words(uint64_t a, uint64_t b) {
  uint64_t low = 0, high = 0;
  // CHECK-DAG: [[@LINE+1]]:{{.*}} these shifts are a product of polynomials
  for (int i = 63; i >= 0; i--) {
    high = high << 1 | low >> 63;
    low = low << 1 ^ (a & -(b >> i & 1));
  }
  return high * 3 + low;
}

// The result goes back to the phi that was an operand.
void powers(uint32_t *out, uint32_t h, uint32_t a, int n) {
  for (int i = 0; i < n; i++) {
    out[i] = h;
    uint32_t r = 0;
    // CHECK-DAG: [[@LINE+1]]:{{.*}} these shifts are arithmetic modulo x^32 + x^7 + x^3 + x^2 + 1
    for (uint32_t b = a; b > 0; b >>= 1) {
      r ^= b & 1 ? h : 0;
      h = h << 1 ^ (h >> 31 ? 0x8d : 0);
    }
    h = r;
  }
}

uint64_t prefix_parity(uint64_t x) {
  for (int shift = 1; shift < 64; shift *= 2)
    x ^= x << shift;
  return x;
}

int main() {
  uint64_t x = 1;
  for (int i = 0; i < 200; i++) {
    uint64_t y = i % 8 ? x >> i % 64 : 0;
    uint32_t table[3];
    x = x * 6364136223846793005 + 1;
    powers(table, x >> 7, y, 3);
    printf("%x %x %lx %x %lx\n", peasant(x >> 9, y), peasant(y, x >> 9),
           two_words(x, y), table[2], prefix_parity(x));
  }
}
