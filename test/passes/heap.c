// Heap memory holds partly reduced values only while nothing else can read it.
//
// RUN: %python %root/test/counts/Inputs/count.py %s --by-function --compiler %modfold | FileCheck %s
// REQUIRES: x86_64

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void observe(void *);
void note(uintptr_t);

// One exit is the result's. A second is that of the store in the loop.
#define POWERS(name, BEFORE, AFTER)                                            \
  void name(fe *out, size_t n, size_t k, char *other) {                        \
    fe *x = malloc(n * sizeof *x);                                             \
    BEFORE;                                                                    \
    for (size_t i = 1; i < n; i++)                                             \
      x[i] = ((wide)x[i / 2] * x[i - 1] + 3) % P;                              \
    AFTER;                                                                     \
    *out = (wide)x[k] * x[k / 2] % P;                                          \
    free(x);                                                                   \
  }

// CHECK: unseen: {{.*}} exits 1,
POWERS(unseen, x[0] = *out, )
// CHECK: cleared: {{.*}} exits 1,
POWERS(cleared, memset(x, 0, k * sizeof *x), )
// CHECK: partly_cleared: {{.*}} exits 2,
POWERS(partly_cleared, x[0] = *out, memset(x, 0, k))
// CHECK: passed: {{.*}} exits 2,
POWERS(passed, x[0] = *out, observe(x))
// CHECK: numbered: {{.*}} exits 2,
POWERS(numbered, x[0] = *out, note((uintptr_t)x))
// CHECK: measured: {{.*}} exits 2,
POWERS(measured, x[0] = *out, note((uintptr_t)x - (uintptr_t)other))
// CHECK: moved: {{.*}} exits 2,
POWERS(moved, x[0] = *out, x = realloc(x, 2 * n * sizeof *x))
// CHECK: from_null: {{.*}} exits 2,
POWERS(from_null, x[0] = *out, note((uintptr_t)x - (uintptr_t)(other ? x + k : 0)))
