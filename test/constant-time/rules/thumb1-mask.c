// A choice between narrow integers is masked if its condition compares wide values. On a Cortex-M0
// that must hold too where InstCombine spells the choice as sext i1.
//
// RUN: %modfold %wide -std=c23 -O2 --target=thumbv6m-none-eabi -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+(b(eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)|cbn?z)[[:space:]]}}

typedef unsigned _BitInt(256) fe;
unsigned mask(const fe *a, const fe *b) { return *a < *b ? 0xffffffff : 0; }
