// The validator sees that these loops are widened rightly, however LLVM groups
// the terms of their addresses.
//
// RUN: %modfold -std=c23 -O2 -march=x86-64-v3 -Rpass=modfold -fno-caret-diagnostics -S %s -o %t 2>&1 \
// RUN:   | FileCheck %s

typedef unsigned long u64;
enum { P = 998244353 };

#define TRANSFORM(index)                                                       \
  for (long k = 0; k < n; k++) {                                               \
    u64 s = 0;                                                                 \
    for (long j = 0; j < n; j++)                                               \
      s = (s + (u64)a[j] * w[index]) % P;                                      \
    r[k] = s;                                                                  \
  }

void direct(unsigned *r, const unsigned *a, const unsigned *w, long n) {
  // CHECK: :[[#@LINE+1]]:{{.*}} this loop runs in 8 lanes
  TRANSFORM(j * k)
}

void chirp(unsigned *r, const unsigned *a, const unsigned *w, long n) {
  // CHECK: :[[#@LINE+1]]:{{.*}} this loop runs in 8 lanes
  TRANSFORM(j * k * k)
}

void periodic(unsigned *restrict r, const unsigned *restrict a, long n) {
  for (long i = 0; i < n; i++) {
    unsigned w = 1;
#pragma nounroll
    // CHECK: :[[#@LINE+1]]:{{.*}} this loop runs in 8 lanes
    for (long j = 0; j < 4; j++) {
      r[i * 4 + j] = ((u64)a[i * 4 + j] * w + (unsigned)j) % P;
      w = w * 3 + (unsigned)j;
    }
  }
}
