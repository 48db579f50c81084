// The field operations, with sums and differences corrected by a comparison.
#pragma once

#include "field.h"

static inline fe add(fe a, fe b) {
  wide sum = (wide)a + b;
  if (sum >= P)
    sum -= P;
  return sum;
}

static inline fe sub(fe a, fe b) { return a >= b ? a - b : a + (P - b); }
static inline fe mul(fe a, fe b) { return (wide)a * b % P; }
