// An assembly block overwrites its stack slots, and a chain of called kernels
// reuses its arrays. Neither may spoil what a second return from setjmp needs.
// REQUIRES: adx
// DEFINE: %{cc} = %modfold -std=c23 -O2 -madx -mbmi2 %s -o %t
// RUN: %{cc} && %t | FileCheck %s
// RUN: %{cc} -DBUILTIN && %t | FileCheck %s
// CHECK-COUNT-3: fc0ec9bba21de992
// RUN: %{cc} -DCHAIN && %t | FileCheck %s --check-prefix=CHAIN
// RUN: %{cc} -DCHAIN -DBUILTIN && %t | FileCheck %s --check-prefix=CHAIN
// CHAIN-COUNT-3: c67aa198d81ee271

#include <setjmp.h>
#include <stdio.h>

typedef unsigned _BitInt(384) fe;
typedef unsigned _BitInt(768) wide;

static constexpr fe M = (fe)-1 / 0x1234567;

#ifdef BUILTIN
static void *place[5];
#define MARK() __builtin_setjmp(place)
#define GO_BACK() __builtin_longjmp(place, 1)
#else
static jmp_buf place;
#define MARK() setjmp(place)
#define GO_BACK() longjmp(place, 1)
#endif

[[gnu::noinline]] void show(fe x) {
  static int times;
  printf("%llx\n", (unsigned long long)x);
  if (++times < 3)
    GO_BACK();
}

fe inputs[] = {M / 3, M / 5, M / 7, M / 11};

int main(void) {
  fe x = inputs[0] ^ inputs[1], y = inputs[2] ^ inputs[3];
  MARK();
  fe z = (wide)x * y % M;
#ifdef CHAIN
  z = (wide)z * z % M;
  z = (wide)z * z % M;
  z = (wide)z * z % M;
#endif
  show(z);
}
