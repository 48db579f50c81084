// A function that divides by a run-time word modulus has no branch for a select
// of two values that it has computed, just as with a constant modulus.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c23 -O3 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <valgrind/memcheck.h>
[[gnu::noinline]] void maybe_scale(unsigned *a, const unsigned *b, unsigned m,
                                   unsigned bit, int n) {
  for (int i = 0; i < n; i++) {
    unsigned product = (unsigned long)a[i] * b[i] % m;
    a[i] = bit & 1 ? product : a[i];
  }
}
unsigned a[64], b[64];
volatile unsigned m = 998244353, n = 64;
int main(void) {
  unsigned bit = 1;
  VALGRIND_MAKE_MEM_UNDEFINED(&bit, sizeof bit);
  maybe_scale(a, b, m, bit, n);
}
