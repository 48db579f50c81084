// Division by constants, and a one-off division by a run-time value.
//   in:  a || b
//   out: six values, in the order of run()
// RUN: %check(128 512)
#include "numbers.h"

const size_t in_size = 2 * BYTES, out_size = 6 * BYTES;

static constexpr num TEN_TO_30 = 1000000000000000000000000000000uwb;

static unsigned digit_sum(num x) {
  unsigned sum = 0;
  for (; x != 0; x /= 10)
    sum += x % 10;
  return sum;
}

void run(uint8_t *out, const uint8_t *in) {
  num a = load(in, 0), b = load(in, 1);
  store(out, 0, a / TEN_TO_30);
  store(out, 1, a % TEN_TO_30);
  store(out, 2, digit_sum(a));
  store(out, 3, (_BitInt(BITS))a / -7);
  store(out, 4, b ? a / b : 0);
  store(out, 5, b ? a % b : 0);
}
