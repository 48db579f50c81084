// A function that is never inlined may define a label in its assembly, and
// still links with LTO.
//
// RUN: split-file %s %t
// RUN: %modfold %wide -std=c23 -O2 -flto=thin -fuse-ld=lld %t/field.c %t/main.c -o %t/main
// RUN: %t/main

//--- field.c
typedef unsigned __int128 u128;

[[gnu::noinline]] static u128 mul(u128 a, u128 b) {
  __asm__ volatile("mul_probe: nop");
  return a * b % 1000003;
}

u128 square(u128 x) { return mul(x, x); }
u128 cube(u128 x) { return mul(mul(x, x), x); }

//--- main.c
typedef unsigned __int128 u128;

u128 square(u128), cube(u128);
volatile u128 x = 5;

int main(void) { return square(x) != 25 || cube(x) != 125; }
