// The plain spelling of one round. Define add, sub and mul before including.
#pragma once

#include "field.h"

static inline void step(fe *x, fe *y, fe k) {
  fe s = add(*x, *y), d = sub(*x, *y);
  *y = add(mul(*x, *y), mul(k, s));
  *x = mul(mul(s, d), k);
}
