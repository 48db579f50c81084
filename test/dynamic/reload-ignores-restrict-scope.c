// A modulus that one iteration overwrites is read afresh by the next. The restrict of an inlined
// helper holds for one call only, and the call that writes the modulus does not read it.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: 100 76{{$}}

#include <stdio.h>
typedef unsigned _BitInt(128) num;
typedef unsigned _BitInt(256) wide;

static void step(num *restrict out, const num *restrict m, num x, int set) {
  if (set)
    *out = x;
  else
    *out = (wide)x * x % *m;
}
[[gnu::noinline]] void run(num **out, const num *m, const num *x, const int *set, int n) {
  for (int i = 0; i < n; i++)
    step(out[i], m, x[i], set[i]);
}

num m = 101, first, last, *out[] = {&first, &m, &last}, x[] = {1000, 103, 1000};
int set[] = {0, 1, 0};
volatile int n = 3;
int main(void) {
  run(out, &m, x, set, n);
  printf("%d %d\n", (int)first, (int)last);
}
