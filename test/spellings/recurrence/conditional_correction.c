// Sums and differences corrected by a comparison.
// RUN: %check(SECP256K1 POWER_OF_THREE)
#include "field.h"

static fe add(fe a, fe b) {
  wide sum = (wide)a + b;
  if (sum >= P)
    sum -= P;
  return sum;
}

static fe sub(fe a, fe b) { return a >= b ? a - b : a + (P - b); }
static fe mul(fe a, fe b) { return (wide)a * b % P; }

#include "loop.h"
