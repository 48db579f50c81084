// A difference that may stay negative enters the ring with the range of its
// correction, which later passes can no longer see.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O1 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}40 0{{$}}

typedef unsigned _BitInt(127) fe;
typedef unsigned _BitInt(128) wide;
static constexpr fe P = ((wide)1 << 127) - ((wide)1 << 70) - 1;

[[gnu::noinline]] unsigned long high_word(fe a, fe b) {
  fe t = (wide)a % P;
  fe s = t < b ? (wide)t + P - b : (wide)t - b;
  return ((wide)s + (fe)(P - s)) % P >> 64;
}

int printf(const char *, ...);
volatile fe top = -1, five = 5;
int main(void) {
  printf("%lx %lx\n", high_word(0, top), high_word(five, five + 2));
}
