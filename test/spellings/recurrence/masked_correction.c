// Sums and differences corrected by a mask. The difference wraps on purpose.
// RUN: %check(P256)
#include "field.h"

static fe add(fe a, fe b) {
  wide sum = (wide)a + b;
  return sum - (P & -(wide)(sum >= P));
}

static fe sub(fe a, fe b) { return a - b + (P & -(fe)(a < b)); }
static fe mul(fe a, fe b) { return (wide)a * b % P; }

#include "loop.h"
