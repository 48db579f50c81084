// Products with no remainder near them.
//   in:  a || b
//   out: a * b, a * a and the signed a * b in full, then the low half of b * b
// RUN: %check(128 448)
#include "numbers.h"

const size_t in_size = 2 * BYTES, out_size = 7 * BYTES;

static _BitInt(2 * BITS) as_signed(num x) { return (_BitInt(BITS))x; }

static void store_wide(uint8_t *out, int index, wide x) {
  store(out, index, x);
  store(out, index + 1, x >> BITS);
}

void run(uint8_t *out, const uint8_t *in) {
  num a = load(in, 0), b = load(in, 1);
  store_wide(out, 0, (wide)a * b);
  store_wide(out, 2, (wide)a * a);
  store_wide(out, 4, as_signed(a) * as_signed(b));
  store(out, 6, b * b);
}
