// A signed remainder causes a second lift, which must not doubt the bounds that
// the first one proved from a conditional correction.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O1 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}fffffffffffe24c1 -216755366{{$}}

typedef unsigned _BitInt(112) number;
typedef unsigned _BitInt(256) wide;
static constexpr number P = ((number)1 << 111) - 1;

static number sub(number a, number b) {
  return a < b ? (wide)a + P - b : (wide)a - b;
}

void run(number *out, const number *in, int skip) {
  number c = in[1] % P;
  if (!skip)
    c = sub(sub(in[0], c), 121665);
  *out = ((wide)in[0] + c) % P;
}

_BitInt(200) with_sign(_BitInt(200) x) { return x % 1000000007; }

int printf(const char *, ...);
number in[] = {-1, P - 1}, out;
volatile int skip;
int main(void) {
  run(&out, in, skip);
  printf("%lx %d\n", (unsigned long)out, (int)with_sign(-(_BitInt(200))in[0]));
}
