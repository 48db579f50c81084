// A table of powers is computed at compile time, and a loop that reads every so
// many of them gets a table of just those. The digest is Python's.
//
// REQUIRES: avx2
// RUN: %modfold -std=c23 -O2 -mavx2 %s -o %t && %t
// RUN: %modfold -std=c23 -O2 -mavx2 -S -emit-llvm %s -o - | FileCheck %s
// CHECK-COUNT-2: @modfold_table{{.*}} constant <{ [256 x i8] }>

typedef unsigned long u64;
enum { P = 998244353 };

[[gnu::noinline]] void scale(unsigned *a) {
  unsigned powers[256] = {1};
  for (int i = 1; i < 256; i++)
    powers[i] = (u64)powers[i - 1] * 3 % P;
  for (int i = 0; i < 64; i++)
    a[i] = ((u64)a[i] * powers[5 + 3 * i] + (u64)a[i] * powers[250 - 2 * i]) % P;
}

int main(void) {
  volatile unsigned first = ~0U;
  unsigned a[64];
  for (unsigned i = 0; i < 64; i++)
    a[i] = first - i * 123456789;
  scale(a);
  u64 digest = 0;
  for (int i = 0; i < 64; i++)
    digest = digest * 31 + a[i];
  return digest != 0x87d81bc38663cd44;
}
