// Signing and verifying share a function. With a secret exponent it is constant
// time, and with public data it still skips the products for zero bits.
//
// RUN: %check skips %s
// RUN: %check timing %s --verdict

#include <modfold.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

static fe mul(fe a, fe b) { return (wide)a * b % P; }

[[gnu::noinline]] static fe power(fe x, const unsigned char *e) {
  fe r = 1;
  for (int i = 63; i >= 0; i--) {
    r = mul(r, r);
    if (e[i >> 3] >> (i & 7) & 1)
      r = mul(r, x);
  }
  return r;
}

void run(MODFOLD_SECRET fe *out, MODFOLD_SECRET const unsigned char *key,
         MODFOLD_PUBLIC const fe *in) {
  *out = power(*in, key);
}

void verify(MODFOLD_PUBLIC fe *out, const void *, MODFOLD_PUBLIC const fe *in) {
  *out = power(in[0] | 2, (const unsigned char *)&in[1]);
}
