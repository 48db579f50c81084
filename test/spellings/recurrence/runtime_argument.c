// A run-time modulus in an argument. A modulus of zero gives zeros.
// RUN: %check(DENSE95)
#include "modulus_argument.h"

void run(uint8_t *out, const uint8_t *in) {
  fe n = load_raw(in, N);
  if (n == 0)
    store(out, 0, 0);
  else
    iterate(out, in, n);
}
