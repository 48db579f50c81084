// A caller's variable keeps what was written to it before a longjmp, since the setjmp is in another
// function. So a helper that calls setjmp must not be inlined.
//
// RUN: %modfold %wide -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: product 2 after 1 failure

#include <setjmp.h>
#include <stdio.h>

typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(512) u512;

static jmp_buf retry;

[[gnu::noinline]] static void fail(void) { longjmp(retry, 1); }

static u256 mul(u256 a, u256 b, u256 m, int *failures) {
  if (!setjmp(retry)) {
    ++*failures;
    fail();
  }
  return (u512)a * b % m;
}

volatile u256 a = 5, b = 6, m = 7;

int main(void) {
  int failures = 0;
  u256 product = mul(a, b, m, &failures);
  printf("product %d after %d failure\n", (int)product, failures);
}
