// LLVM's SLP vectoriser passes over a function that is little but kernels.
//
// RUN: %modfold -std=c++20 -O2 -march=x86-64-v3 -Xclang -fdebug-pass-manager -S -o /dev/null \
// RUN:   %s 2>&1 | FileCheck %s
// REQUIRES: x86_64

static unsigned mul(unsigned a, unsigned b) {
  return (unsigned long)a * b % 2013265921;
}

// CHECK: Skipping pass: SLPVectorizerPass on many
extern "C" unsigned many(unsigned x, unsigned y) {
#pragma unroll
  for (int i = 0; i < 80; i++)
    x = mul(x, y = mul(y, x));
  return x;
}

// CHECK: Running pass: SLPVectorizerPass on few
extern "C" unsigned few(unsigned x, unsigned y) { return mul(x, y); }
