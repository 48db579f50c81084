// A function with many short divisions shares one copy of their code, which is as exact and as
// constant in time. The result is from Python.
//
// RUN: %modfold -std=c23 -O2 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// RUN: %modfold -std=c23 -O2 %s -o %t && valgrind -q --error-exitcode=1 %t | FileCheck %s
// IR-COUNT-20: call {{.*}}@modfold_divide_short
// CHECK: fffffffff0000000000000000111950e

#include <stdio.h>
#include <valgrind/memcheck.h>

typedef unsigned __int128 pair;
#define STEP(i) x = (x / p[i] ^ x % p[i]) - p[i + 1]
#define FIVE(i) STEP(i), STEP(i + 1), STEP(i + 2), STEP(i + 3), STEP(i + 4)

[[gnu::noinline]] pair chain(const pair *p, pair x) {
  return FIVE(0), FIVE(5), FIVE(10), FIVE(15);
}

pair divisors[21];
volatile pair start = -2;
int main(void) {
  for (int i = 0; i < 21; i++)
    divisors[i] = ~(pair)0 >> (i * 53 % 128);
  VALGRIND_MAKE_MEM_UNDEFINED(divisors, sizeof divisors);
  pair x = chain(divisors, start);
  VALGRIND_MAKE_MEM_DEFINED(&x, sizeof x);
  printf("%016lx%016lx\n", (unsigned long)(x >> 64), (unsigned long)x);
}
