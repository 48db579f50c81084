// A loop stays scalar under this pragma, as docs/word-moduli.md says. Clang spells it as a width
// of 1, and not as llvm.loop.vectorize.enable.
//
// RUN: %modfold %wide -std=c23 -O2 --target=x86_64-linux-gnu -mavx2 -fno-vectorize -fno-slp-vectorize -S %s -o - | FileCheck %s
// CHECK-NOT: {{%[xy]mm}}

void multiply(unsigned short *restrict a, const unsigned short *restrict b, unsigned long n) {
#pragma clang loop vectorize(disable)
  for (unsigned long i = 0; i < n; i++)
    a[i] = (unsigned)a[i] * b[i] % 3329;
}

// Nor is a short inner loop merged with an outer one that has the pragma.
void nest(unsigned short *restrict a, const unsigned short *restrict b, unsigned long n) {
#pragma clang loop vectorize(disable)
  for (unsigned long i = 0; i < n; i++)
#pragma clang loop unroll(disable)
    for (unsigned long j = 0; j < 2; j++)
      a[2 * i + j] = (unsigned)a[2 * i + j] * b[i] % 3329;
}
