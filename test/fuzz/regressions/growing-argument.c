// An argument's range grows with each turn of a loop. The check of operand
// bounds must not widen it past the bound that the kernel was planned for.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -Oz %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}75a7dd6a3b9fffff{{$}}

typedef unsigned __int128 number;

[[gnu::noinline]] static number reduce(number a) {
  return a % 0x8a582295c4600000;
}

number run(const unsigned char *in) {
  unsigned long x = 0;
  for (int i = 0; i < 8; i++)
    x = x << 8 | in[0];
  return reduce(x);
}

int printf(const char *, ...);
unsigned char ones = 255;
int main(void) { printf("%lx\n", (unsigned long)run(&ones)); }
