// The addresses of labels and of functions keep their meaning.
//
// RUN: %modfold -std=gnu23 -O2 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 -flto -fuse-ld=lld %s -o %t && %t

#include "Inputs/common.h"

KEEP int interpret(const unsigned char *code) {
  static const void *const steps[] = {&&add, &&triple, &&end};
  int sum = 0;
  goto *steps[*code++];
add:
  sum += 1;
  goto *steps[*code++];
triple:
  sum *= 3;
  goto *steps[*code++];
end:
  return sum;
}

KEEP u64 square(u64 x) { return (u128)x * x % P; }

void other(void) { zero = 0; }
[[gnu::weak]] void hook(void) {}
KEEP unsigned char multiply(unsigned char a, unsigned char b) {
  unsigned char r = 0;
  for (int i = 0; i < 8; i++, b >>= 1) {
    r ^= b & 1 ? a : 0;
    a = a << 1 ^ (a & 0x80 ? (hook == other ? 0x1b : 0x1d) : 0);
  }
  return r;
}

int main(void) {
  assert(interpret((unsigned char[]){zero, 1, 0, 1, 2}) == 12);
  assert(square(P + zero + 3) == 9);
  assert(multiply(zero + 0x57, zero + 0x83) == 0x31);
}
