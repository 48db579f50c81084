// LLVM groups the terms of this address in two ways, which the validator must
// see to be equal.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -march=x86-64-v3 -c %s -o %t.o -Rpass=modfold 2>&1 | FileCheck %s
// CHECK: this loop runs in

void scatter(unsigned short *pool, unsigned at, unsigned n, unsigned stride,
             const unsigned short *x) {
  unsigned short *p = pool + at;
  for (unsigned i = 1; i < n; i++)
    p[i * stride] = (unsigned)x[i] * x[i] % 65521;
}
