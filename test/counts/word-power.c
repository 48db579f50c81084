// LLVM turns 1 % m into a comparison, so the first value is not known to be
// reduced. The loop stays in Montgomery form all the same.
//
// RUN: %count %s --compiler %modfold | FileCheck %s
// RUN: %modfold -std=c23 -O2 %s -o %t && %t | FileCheck %s --check-prefix=RESULT
// CHECK: montgomery, products 2,

#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 u128;

[[gnu::noinline]] uint64_t power(uint64_t x, uint64_t e, uint64_t m) {
  uint64_t r = 1 % m;
  for (; e; e >>= 1) {
    if (e & 1)
      r = (u128)r * x % m;
    x = (u128)x * x % m;
  }
  return r;
}

// The results come from Python's pow.
// RESULT: 0 1 0 0 4959809447704153900 0 6446923178843478066
int main(void) {
  static const volatile uint64_t cases[][3] = {
      {5, 0, 1},   {5, 0, 7},    {5, 4, 1},    {-1, 1, -1},
      {-1, -1, -59}, {-2, 12345, -2}, {3, 1ULL << 63, -1}};
  for (int i = 0; i < 7; i++)
    printf("%llu ", (unsigned long long)power(cases[i][0], cases[i][1], cases[i][2]));
}
