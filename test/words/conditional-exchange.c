// LLVM widens this loop itself once its remainder has gone. Its load must stay
// before its store.
//
// REQUIRES: avx2
// RUN: %modfold -O2 -march=x86-64-v3 %s -o %t && %t
// RUN: %modfold -O2 -march=x86-64-v3 -mllvm -modfold-vectorize=false %s -o %t && %t

#include <stddef.h>
#include <stdint.h>

enum { P = 998244353, Count = 64 };

__attribute__((noinline)) void
exchange(uint32_t *restrict old, uint32_t *restrict r,
         const uint32_t *restrict a, const uint32_t *restrict flag, size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint32_t t = (uint64_t)a[i] * a[i] % P;
    if (flag[i]) {
      uint32_t was = r[i];
      r[i] = t;
      t = was;
    }
    old[i] = t;
  }
}

int main(void) {
  uint32_t old[Count], r[Count], a[Count], flag[Count];
  for (uint32_t i = 0; i < Count; i++)
    r[i] = 5000 + i, a[i] = i, flag[i] = i & 1;
  volatile size_t n = Count;
  exchange(old, r, a, flag, n);
  int wrong = 0;
  for (uint32_t i = 0; i < Count; i++)
    wrong |= old[i] != (i & 1 ? 5000 + i : i * i) ||
             r[i] != (i & 1 ? i * i : 5000 + i);
  return wrong;
}
