// A ?: between two computed bools has no branch in a function that divides by a
// taken modulus.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <stddef.h>
#include <stdint.h>
#include <valgrind/memcheck.h>
typedef uint32_t u32;
typedef uint64_t u64;
[[gnu::noinline]] void parity(u32 *restrict o, const u32 *s, size_t n) {
  bool z = 0;
  for (size_t i = 0; i < n; i++) {
    u32 r = (u64)s[i] * s[i + 1] % 8380417;
    bool x = s[i + 2] > 5, y = s[i + 3] > 9;
    z ^= r > 8380417 / 2 ? x : y;
  }
  *o = z;
}
u32 secret[256], out[256];
volatile size_t n = 43;
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(secret, sizeof secret);
  parity(out, secret, n);
}
