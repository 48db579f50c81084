// On Arm, the test that two arrays overlap is a comparison that may be skipped.
// A counter that is set beside it is public where the branch is taken.
//
// RUN: %modfold -std=c23 -O2 --target=armv7a-linux-gnueabihf -mfpu=neon -ffreestanding \
// RUN:   -I%root/include -Rpass=modfold -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: subtract is constant time

#include <modfold.h>

typedef unsigned _BitInt(16) word;

MODFOLD_SECRET word subtract(MODFOLD_SECRET word *p, MODFOLD_SECRET word *,
                             MODFOLD_SECRET word *r) {
  word last = 0;
  for (int i = 0; i < 75; i++) {
    unsigned x = p[2 * i + 1], y = r[2 * i];
    p[2 * i] = last = x < y ? x + 65521 - y : x - y;
  }
  return last;
}
