// Halving a residue, and three near misses that must keep their own results.
//   in:  a || b
//   out: nine squares, in the order of run()
// RUN: %check(128 320)
#include "numbers.h"

const size_t in_size = 2 * BYTES, out_size = 9 * BYTES;

static constexpr num P = (num)-1 / 3 * 2 + 1;

static num square(num x) { return (wide)x * x % P; }
static num half(num x) { return x & 1 ? ((wide)x + P) / 2 : x / 2; }

void run(uint8_t *out, const uint8_t *in) {
  num a = load(in, 0), x = (wide)a * load(in, 1) % P;
  store(out, 0, square(half(x)));
  store(out, 1, square(((wide)x + (P & -(x & 1))) >> 1));
  store(out, 2, square((x >> 1) + (x % 2 == 0 ? 0 : P / 2 + 1)));
  store(out, 3, square(((wide)x + (x & 1) * P) / 2));
  store(out, 4, square(((wide)half(half(x)) + a) % P));
  store(out, 5, half(x));
  store(out, 6, half(a));
  store(out, 7, square(x & 2 ? ((wide)x + P) / 2 : x / 2));
  store(out, 8, square(x & 1 ? (x + P) / 2 : x / 2));
}
