// On 32-bit Arm, position-independent code reads a variable with an instruction
// of its own. On AArch64, a counter that has run down to zero may start the
// next loop, as a longer register.
//
// DEFINE: %{prove} = -std=c23 -ffreestanding -I%root/include -Rpass=modfold -c %s -o %t.o 2>&1 \
// DEFINE:   | FileCheck %s
// RUN: %modfold --target=armv7a-linux-gnueabihf -O2 -fPIE %{prove}
// RUN: %modfold --target=aarch64-linux-gnu -Oz %{prove}
// CHECK: mix is constant time

#include <modfold.h>
#include <stdint.h>

typedef unsigned _BitInt(33) fe;
typedef unsigned _BitInt(128) wide;
static constexpr wide M = 0x12cb8e000;

MODFOLD_SECRET uint32_t key;
static const struct {
  bool flag;
  fe factor, others[4];
} table[3] = {{1, 3}, {1, 0xe47c6252}, {0, 0xffffffff}};

void copy(MODFOLD_SECRET uint32_t *out) { *out = key; }

void mix(MODFOLD_SECRET wide *out, MODFOLD_SECRET const wide *in) {
  uint32_t counts = modfold_declassify(in[2]), tally = 0;
  fe a = in[1] % M, total = a % M;
  for (uint32_t i = 0; i < (counts >> 21) % 8; i++)
    total = (total + (wide)a * a % M) % M;
  fe b = (wide)total * total % M;
  for (uint32_t i = 0; i < (counts >> 23) % 8 + 1; i++) {
    b = (wide)b * table[i % 3].factor % M;
    tally = tally * 31 + table[i % 3].flag;
  }
  out[1] = b;
  out[0] = tally;
}
