// An exported function leaves nothing of a secret in its own frame, in those of
// its callees, or in registers.
//
// REQUIRES: avx2
// RUN: %check wiped %s
// RUN: %check wiped %s --targets aarch64 --levels O0,O2

#include <modfold.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

[[gnu::noinline]] static fe mul(fe a, fe b) { return (wide)a * b % P; }

[[gnu::noinline]] static fe product_of_powers(fe x) {
  fe powers[160] = {x}, r = 1;
  for (int i = 1; i < 160; i++)
    powers[i] = mul(powers[i - 1], x);
  for (int i = 159; i >= 0; i -= 3)
    r = mul(r, powers[i]);
  return r;
}

void run(MODFOLD_SECRET fe *out, MODFOLD_SECRET const fe *key,
         MODFOLD_PUBLIC const fe *in) {
  *out = mul(product_of_powers(*key), *in);
}
