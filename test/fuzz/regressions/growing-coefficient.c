// With a run-time modulus nothing reduces a folded constant, so repeated
// squares of one must stop being folded before they outgrow the compiler's
// memory.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}38e5ba941784a00f{{$}}

typedef unsigned _BitInt(128) fe;
typedef unsigned _BitInt(257) wide;

fe power(fe p) {
  fe r = 1;
#pragma unroll
  for (int i = 0; i < 60; i++)
    r = (wide)r * r % p * 0x1178378d1e2ffd3990ba13d9uwb % p;
  return r;
}

int printf(const char *, ...);
volatile fe modulus = -159;
int main(void) { printf("%lx\n", (unsigned long)power(modulus)); }
