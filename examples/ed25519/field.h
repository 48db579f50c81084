// Arithmetic modulo 2^255 - 19.
#pragma once

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P = ((wide)1 << 255) - 19;

static inline fe add(fe a, fe b) { return ((wide)a + b) % P; }
// With 2P this cannot wrap, whatever another file has stored in b.
static inline fe sub(fe a, fe b) { return ((wide)a + 2 * (wide)P - b) % P; }
static inline fe mul(fe a, fe b) { return (wide)a * b % P; }
static inline fe sqr(fe a) { return mul(a, a); }

[[gnu::always_inline]] static inline fe power(fe a, fe exponent) {
  fe r = 1;
  for (int i = 254; i >= 0; i--) {
    r = sqr(r);
    if (exponent >> i & 1)
      r = mul(r, a);
  }
  return r;
}
