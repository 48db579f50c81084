// A chained ?: on a residue has no branch or table index.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <stddef.h>
#include <stdint.h>
#include <valgrind/memcheck.h>
typedef uint32_t u32;
typedef uint64_t u64;
static u32 reduce(u64 x) { return x % 8380417; }
[[gnu::noinline]] void map(u32 *restrict o, const u32 *s, size_t n) {
  for (size_t i = 0; i < n; i++) {
    u32 r = reduce((u64)s[i] * s[i + 1]);
    o[i] = r == 0 ? 0 : r == 1 ? 1 : r == 2 ? 8380416 : r;
  }
}
u32 secret[256], out[256];
volatile size_t n = 43;
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(secret, sizeof secret);
  map(out, secret, n);
}
