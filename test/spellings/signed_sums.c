// Signed sums among products by a run-time modulus, which may be negative too.
//   in:  a || m
//   out: four values, in the order of run()
// RUN: %check(128 256 1216)
#include "numbers.h"

const size_t in_size = 2 * BYTES, out_size = 4 * BYTES;

typedef _BitInt(BITS) with_sign;
typedef _BitInt(2 * BITS) double_length;

void run(uint8_t *out, const uint8_t *in) {
  with_sign a = load(in, 0), m = load(in, 1);
  m += m == 0;
  with_sign x = (double_length)a % m, y = a, z = -1, normal = 0;
  for (unsigned e = in[0]; e; e >>= 1) {
    with_sign product = (double_length)x * y % m;
    x = ((double_length)x * x + a) % m;
    y = ((double_length)product - x) % m;
    z = ((double_length)z - (double_length)y * z) % m;
    normal = ((double_length)y + m) % m;
  }
  store(out, 0, x);
  store(out, 1, y);
  store(out, 2, z);
  store(out, 3, normal);
}
