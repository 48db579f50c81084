// What the source makes of a run-time modulus is not moved with its set-up, and
// no test before a loop trusts a length that the loop may change.
//
// RUN: %modfold -std=gnu23 -O0 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 -mllvm -modfold-variable-time %s -o %t && %t

#include "Inputs/common.h"

#define CONSTANT (((u128)1 << 100) + 5)

unsigned counts[16];
KEEP void bump(void) {
  for (int i = 0; i < 16; i++)
    counts[i]++;
}
KEEP unsigned reads_twice(u128 m) {
  unsigned k = CONSTANT % m, before = counts[k];
  bump();
  return counts[k] - before;
}

KEEP void put(volatile char *p, char c) { *p = c; }
KEEP int two_arrays(u128 m) {
  u64 n = CONSTANT % m + 1;
  char a[n], b[n];
  put(a, 1);
  put(b, 2);
  return a[0] * 10 + b[0];
}

KEEP u64 guarded_division(u128 m, int n) {
  u64 sum = 0;
  for (int i = 0; i < n; i++)
    if (zero)
      sum += 1000000 / (u64)(CONSTANT % m);
  return sum;
}

KEEP void squares(u64 *out, const u64 *in, const u64 *n, const u64 *m) {
  for (u64 i = 0; i < *n; i++)
    out[i] = (u128)in[i] * in[i] % *m;
}

// These two are their own arguments.
void *volatile last;
KEEP u64 product(u64 a, u64 b, u64 m, void *self) {
  last = self;
  return (u128)a * b % m;
}
KEEP u64 repeat(u64 x, u64 m, int n) {
  for (int i = 0; i < n; i++)
    x = product(x, x, m, (void *)product);
  return x;
}
u64 nest(u64 a, u64 depth, u64 m, void *self) {
  last = self;
  if (!depth)
    return 1;
  u64 h = nest(a, depth - 1, m, (void *)nest);
  h = (u128)h * h % m;
  h = (u128)h * h % m;
  return (u128)h * a % m;
}

// The modulus is added with its sign.
KEEP __int128 signed_correction(u64 a, u64 b, long x) {
  long m = x >> 1;
  __int128 r = (u128)a * a % (u64)m, s = (u128)a * b % (u64)m;
  return r < s ? r - s + m : r - s;
}

int main(void) {
  assert(signed_correction(zero + 3, zero + 5, zero - 10) == -11);
  assert(reads_twice(zero + 13) == 1);
  assert(two_arrays(zero + 13) == 12);
  assert(guarded_division(zero + 3, zero + 4) == 0);
  for (int i = 0; i < 2; i++) {
    u64 in[] = {1, 2, 2, 4}, m = 1000003;
    u64 out[5] = {0, 0, i ? ~0UL : (1UL << 61) + 1};
    squares(out, in, &out[zero + 2], &m);
    assert(out[3] == 16 && !out[4]);
  }
  assert(repeat(3, zero + 1000, zero + 3) == 561);
  assert(nest(3, zero + 2, zero + 100, nullptr) == 43);
}
