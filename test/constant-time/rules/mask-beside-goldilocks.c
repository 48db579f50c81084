// The file reduces a product of two variables by P, so the masks of this
// function have no branch or address.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <stddef.h>
#include <stdint.h>
#include <valgrind/memcheck.h>
typedef uint32_t u32;
typedef uint64_t u64;
static constexpr u64 P = 0xffffffff00000001;
[[gnu::noinline]] void pick(u64 *restrict o, const u64 *s, size_t n) {
  for (size_t i = 0; i < n; i++) {
    u64 a = s[i], b = s[i + 64], mask = -(s[i + 128] & 1);
    o[i] = (unsigned __int128)((a & mask) | (b & ~mask)) * s[i + 1] % P;
  }
}
u64 secret[256], out[256];
volatile size_t n = 43;
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(secret, sizeof secret);
  pick(out, secret, n);
}
