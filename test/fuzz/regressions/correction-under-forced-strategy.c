// A forced strategy need not take a conditional subtraction.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -mllvm -modfold-strategy=crandall %s -o %t
// RUN: %t | FileCheck %s
// CHECK: {{^}}c62c7a06b332517c 0 39d385f94ccdae82{{$}}

typedef unsigned _BitInt(192) number;
static constexpr number Dense = 0x59dc9b4f779f1fb0f7b2be50c39d385f94ccdae83uwb;

number correct(unsigned _BitInt(163) x) { return x >= Dense ? x - Dense : x; }

int printf(const char *, ...);
volatile number top = ((number)1 << 163) - 1, edge = Dense;
int main(void) {
  printf("%lx %lx %lx\n", (unsigned long)correct(top), (unsigned long)correct(edge),
         (unsigned long)correct(edge - 1));
}
