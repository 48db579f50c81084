// The choice between a widened loop and the original depends on no operand.
// Here SCEV can follow the secret factor only if it does not wrap, which must
// not be tested by a branch.
//
// RUN: %modfold -std=c23 -O2 -fno-vectorize %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <valgrind/memcheck.h>
[[gnu::noinline]] void scale(unsigned short *a, unsigned key, unsigned long n) {
  for (unsigned long i = 0; i < n; i++) {
    unsigned factor = key & 0xffff;
    a[i] = a[i] * factor % 3329;
    key = factor + 1;
  }
}
unsigned short a[64];
volatile unsigned long n = 64;
int main(void) {
  unsigned key = 5;
  VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  scale(a, key, n);
}
