// A secret divisor of any width gives away neither its length nor its parity.
// One whose highest and lowest bits are set has nothing there to give away, and
// gets the quick code.
//
// RUN: %check timing %s --verdict
// RUN: %check timing %s --targets aarch64,cortex-m4,riscv64 --levels O2
// RUN: %marked -std=c23 -O2 -Rpass-missed=modfold -c %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='one bit at a time'

#include <modfold.h>
#include <stdint.h>
#include <stddef.h>

typedef unsigned _BitInt(192) half;
typedef unsigned _BitInt(384) full;

static half mul(half a, half b, half m) { return (full)a * b % m; }

void run(MODFOLD_SECRET uint64_t *out, MODFOLD_SECRET const uint64_t *key,
         MODFOLD_PUBLIC const uint64_t *in) {
  half a, b;
  __builtin_memcpy(&a, key + 8, 24);
  __builtin_memcpy(&b, key + 16, 24);
  // CHECK: :[[@LINE+1]]:{{.*}} one bit at a time
  out[0] = key[0] / (key[1] | 2);
  // CHECK: :[[@LINE+1]]:{{.*}} one bit at a time
  out[1] = key[2] >> 32 ? (int32_t)in[0] % ((int32_t)key[3] | 256) : 0;
  // CHECK: :[[@LINE+1]]:{{.*}} one bit at a time
  out[2] = (int8_t)key[5] ? (int16_t)key[4] / (int8_t)key[5] : 7;
  // CHECK: :[[@LINE+1]]:{{.*}} one bit at a time
  half rest = a % (b | 4);
  __builtin_memcpy(out + 8, &rest, 24);
  out[3] = key[6] % (in[1] | 3);
  out[4] = (int32_t)key[7] / (int32_t)(in[2] >> 40 | 1);
  half modulus = b | (half)1 << 191 | 1;
  for (int i = 0; i < 5; i++)
    a = mul(a, a, modulus);
  __builtin_memcpy(out + 12, &a, 24);
}
