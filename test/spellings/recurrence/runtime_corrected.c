// A run-time modulus, with sums and differences corrected by a comparison. A
// modulus of zero gives zeros.
//
// RUN: %check(DENSE95 P256)
#include "field.h"

static fe add(fe a, fe b, fe n) {
  wide sum = (wide)a + b;
  return sum >= n ? sum - n : sum;
}

static fe sub(fe a, fe b, fe n) { return a - b + (n & -(fe)(a < b)); }
static fe mul(fe a, fe b, fe n) { return (wide)a * b % n; }

void run(uint8_t *out, const uint8_t *in) {
  fe n = load_raw(in, N);
  if (n == 0) {
    store(out, 0, 0);
    return;
  }
  fe x = load_raw(in, X) % n, y = load_raw(in, Y) % n;
  fe a = load_raw(in, A) % n, b = load_raw(in, B) % n;
  for (int i = 0; i < ROUNDS; i++) {
    fe k = choice(in, i) ? a : b, s = add(x, y, n), d = sub(x, y, n);
    y = add(mul(x, y, n), mul(k, s, n), n);
    x = mul(mul(s, d, n), k, n);
  }
  store(out, x, y);
}
