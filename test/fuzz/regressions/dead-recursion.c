// A recursive function stays behind when its caller gets a copy, and no value
// then reaches its parameters.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}35750c4ada7e1a71{{$}}

typedef unsigned _BitInt(106) number;
typedef unsigned _BitInt(212) wide;
static constexpr number P = 0x12eae5b7af0cca8af3b52581e59uwb;

static number recurse(number a, number b, unsigned depth) {
  return depth ? recurse(((wide)b + (number)(a + 1)) % P, b, depth >> 1) : a;
}

void run(const number *in) { recurse(0, *in, 16); }
number kept(number b) { return recurse(1, b, 16); }

int printf(const char *, ...);
volatile number top = -1;
int main(void) { printf("%lx\n", (unsigned long)kept(top)); }
