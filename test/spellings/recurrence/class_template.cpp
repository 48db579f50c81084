// A class template with operators.
// RUN: %check(STARK252)
#include "../../../examples/zq.h"

extern "C" {
#include "field.h"
}

extern "C" void run(uint8_t *out, const uint8_t *in) {
  Zq<P> x(load_raw(in, X)), y(load_raw(in, Y));
  Zq<P> a(load_raw(in, A)), b(load_raw(in, B));
  for (int i = 0; i < ROUNDS; i++) {
    Zq<P> k = choice(in, i) ? a : b, s = x + y, d = x - y;
    y *= x;
    y += k * s;
    x = s * d * k;
  }
  store(out, x.value(), y.value());
}
