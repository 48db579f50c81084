// Fields with spare bits, factors in two words and loops with a break are
// recognised, and a near miss is explained. Results are those of stock Clang.
//
// RUN: %clang -std=c23 -O2 %s -o %t.stock && %t.stock > %t.expected
// RUN: %modfold -std=c23 -O2 -Rpass=modfold -Rpass-missed=modfold -fno-caret-diagnostics %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='these shifts'
// RUN: %t | diff - %t.expected

#include <stdint.h>
#include <stdio.h>

[[gnu::noinline]] uint16_t spare_bits(uint16_t a, uint16_t b) {
  uint16_t r = 0;
  // CHECK-DAG: [[@LINE+1]]:{{.*}} these shifts are arithmetic modulo x^12 + x^3 + 1
  for (int i = 0; i < 12; i++) {
    if (b >> i & 1)
      r ^= a;
    a <<= 1;
    if (a & 0x1000)
      a ^= 0x1009;
  }
  return r;
}

[[gnu::noinline]] uint8_t with_break(uint8_t a, uint8_t b) {
  uint8_t r = 0;
  // CHECK-DAG: [[@LINE+1]]:{{.*}} these shifts are arithmetic modulo x^8 + x^4 + x^3 + x^2 + 1
  for (int i = 0; i < 8; i++) {
    r ^= b & 1 ? a : 0;
    b >>= 1;
    if (!b)
      break;
    a = a << 1 ^ (a & 0x80 ? 0x1d : 0);
  }
  return r;
}

[[gnu::noinline]] uint64_t in_pairs(uint64_t a0, uint64_t a1, uint64_t b0,
                                    uint64_t b1) {
  uint64_t r0 = 0, r1 = 0;
  // CHECK-DAG: [[@LINE+1]]:{{.*}} these shifts are arithmetic modulo x^128 + x^7 + x^2 + x + 1
  for (int i = 0; i < 128; i++) {
    uint64_t take = -((i < 64 ? b0 : b1) >> i % 64 & 1), top = -(a1 >> 63);
    r0 ^= a0 & take;
    r1 ^= a1 & take;
    a1 = a1 << 1 | a0 >> 63;
    a0 = a0 << 1 ^ (top & 0x87);
  }
  return r0 + 3 * r1;
}

[[gnu::noinline]] uint8_t adds(uint8_t a, uint8_t b) {
  uint8_t r = 0;
  // CHECK-DAG: [[@LINE+1]]:{{.*}} this loop is no product in a binary field, because
  for (int i = 0; i < 8; i++) {
    r += b >> i & 1 ? a : 0;
    a = a << 1 ^ (a & 0x80 ? 0x1d : 0);
  }
  return r;
}

int main() {
  uint64_t x = -1;
  for (int i = 0; i < 500; i++) {
    uint64_t y = i % 8 ? x >> i % 64 : -(i % 16 == 0);
    printf("%x %x %llx %x\n", spare_bits(x, y), with_break(x, y),
           (unsigned long long)in_pairs(x, y, ~x >> 3, y * y), adds(x, y));
    x = x * 6364136223846793005 + 1;
  }
}
