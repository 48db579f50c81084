// Signed products by a run-time modulus, which may be negative too.
//   in:  a || m
//   out: four values, in the order of run()
// RUN: %check(64 256 1216)
#include "numbers.h"

const size_t in_size = 2 * BYTES, out_size = 4 * BYTES;

typedef _BitInt(BITS) with_sign;

static with_sign mul(with_sign a, with_sign b, with_sign m) {
  return (_BitInt(2 * BITS)) a * b % m;
}

void run(uint8_t *out, const uint8_t *in) {
  with_sign a = load(in, 0), m = load(in, 1), r = -1, chosen = a;
  m += m == 0;
  for (unsigned e = in[0]; e; e >>= 1) {
    if (e & 1)
      r = mul(r, a, m);
    a = mul(a, a, m);
    chosen = mul(e & 2 ? chosen : r, -3, m);
  }
  store(out, 0, r);
  store(out, 1, a);
  store(out, 2, chosen);
  store(out, 3, mul((int8_t)r, r, m));
}
