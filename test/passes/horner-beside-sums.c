// Only the recurrence that has a factor is multiplied out. The other would
// double in size with each of its steps.
//
// RUN: %modfold -std=c23 -O2 -Rpass=modfold -S %s -o %t 2>&1 | grep 'remark.*steps at once' | count 1

typedef unsigned long long u64;
typedef unsigned _BitInt(128) u128;
static constexpr u64 P = (1ULL << 61) - 1;

#define TWO_STEPS a = ((u128)a + b) % P, b = ((u128)a + b) % P

u64 hash(const u64 *c, int n, u64 r, u64 *out) {
  u64 h = 0, a = 1, b = 1;
  for (int i = 0; i < n; i++) {
    h = ((u128)h * r + c[i]) % P;
    TWO_STEPS, TWO_STEPS, TWO_STEPS;
  }
  out[0] = a, out[1] = b;
  return h;
}
