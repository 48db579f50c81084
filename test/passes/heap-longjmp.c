// After a longjmp the modulus may differ, while the heap keeps its contents. The
// expected result comes from Python's integers.
//
// RUN: %modfold -std=c23 -O2 %s -o %t && %t | FileCheck %s
// CHECK: 21c76ef874a4fcae4eca6830e7efeaf3

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 fe;
typedef unsigned _BitInt(256) wide;

jmp_buf start;
volatile fe modulus = 0x5b3a9c7d1e2f40516273849506a7b8c9uwb;
volatile int length = 13, retried;

[[gnu::noinline]] fe mix(fe x, int n) {
  fe *pool = calloc(n, sizeof *pool);
  setjmp(start);
  fe m = modulus, y = x % m;
  for (int round = 0; round < 9; round++)
    for (int i = 0; i < n; i++)
      pool[i] = y = ((wide)y * y % m + pool[i]) % m;
  if (!retried++) {
    modulus -= 2;
    longjmp(start, 1);
  }
  return y;
}

int main(void) {
  fe y = mix(~(fe)0, length);
  printf("%016llx%016llx\n", (long long)(y >> 64), (long long)y);
}
