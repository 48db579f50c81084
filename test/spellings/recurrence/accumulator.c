// Products summed in a wide accumulator, with one final remainder.
// RUN: %check(P256)
#include "operations.h"

static fe dot(const fe *u, const fe *v, int length) {
  unsigned _BitInt(2 * BITS + 8) sum = 0;
  for (int i = 0; i < length; i++)
    sum += (wide)u[i] * v[i];
  return sum % P;
}

#include "dot_loop.h"
