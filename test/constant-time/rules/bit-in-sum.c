// The result of a comparison stays a number when it is a term of a modular sum.
//
// RUN: %modfold %wide -std=c23 -O2 --target=thumbv6m-none-eabi -S %s -o - | FileCheck %s
// RUN: %modfold %wide -std=c23 -O2 --target=riscv64-linux-gnu -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+(b(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)[zu]?|cbn?z)[[:space:]]}}

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = 0xffffffff00000001;

unsigned long long reduce(const _BitInt(255) * x) {
  return (_BitInt(510)) * x % (_BitInt(510))P;
}

unsigned long long weigh(const fe *a, const fe *b) {
  return (*a + (wide)(*a < *b) * 0x40000000) % P;
}
