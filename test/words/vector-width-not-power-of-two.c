// Clang takes any number for -mprefer-vector-width. It is only a preference, so a sum is the same.
//
// REQUIRES: avx2
// RUN: %modfold -std=c23 -O2 -mavx2 -mprefer-vector-width=192 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: 328350{{$}}

#include <stdio.h>
[[gnu::noinline]] unsigned dot(const unsigned *a, const unsigned *b, unsigned long n) {
  unsigned s = 0;
  for (unsigned long i = 0; i < n; i++)
    s = (s + (unsigned long)a[i] * b[i] % 998244353) % 998244353;
  return s;
}
unsigned a[100];
volatile unsigned long n = 100;
int main(void) {
  for (int i = 0; i < 100; i++)
    a[i] = i;
  printf("%u\n", dot(a, a, n));
}
