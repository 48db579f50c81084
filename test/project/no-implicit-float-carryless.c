// Under noimplicitfloat, as in a kernel that does not save them, scalar code gets no vector registers.
//
// RUN: %modfold %wide -std=c23 -O2 --target=x86_64-linux-gnu -mpclmul -mno-implicit-float -S %s -o - | FileCheck %s
// CHECK-NOT: %xmm

unsigned long mul(unsigned long a, unsigned long b) {
  unsigned long r = 0;
  for (int i = 0; i < 64; i++, b >>= 1) {
    r ^= b & 1 ? a : 0;
    a = a << 1 ^ (a >> 63 ? 0x1b : 0);
  }
  return r;
}
