// A residue keeps its value when it passes between functions with different CPU
// features. Above 1,088 bits, R is a power of 2^52 in the IFMA function and of
// 2^64 in its caller.
//
// REQUIRES: avx512ifma
// RUN: %modfold %wide -std=c23 -O2 %s -o %t
// RUN: %t

#include <stdio.h>
typedef unsigned _BitInt(1280) fe;
typedef unsigned _BitInt(2560) wide;
static constexpr fe P = ((fe)1 << 1279) - ((fe)0x1234567 << 700) - 12345;
static fe squares(fe x, int n) {
  while (n--)
    x = (wide)x * x % P;
  return x;
}
[[gnu::target("adx,bmi2,avx512ifma,avx512vl")]] static fe fast(fe x, int n) {
  return squares(x, n);
}
volatile int n = 2;
volatile fe in = 3;
int main(void) {
  fe x = (wide)in * in % P;
  x = __builtin_cpu_supports("avx512ifma") ? fast(x, n) : squares(x, n);
  x = (wide)x * x % P;
  printf("%llu\n", (unsigned long long)x);
  return x != 43046721;
}
