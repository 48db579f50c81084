#include "library.h"

// One version may fill this, and another read it.
static fe powers[16];

static fe mul(fe a, fe b) { return (wide)a * b % P; }

void fill_powers(fe base) {
  fe power = 1;
  for (int i = 0; i < 16; i++) {
    powers[i] = power;
    power = mul(power, base);
  }
}

fe evaluate(const uint8_t coefficients[16]) {
  fe sum = 0;
  for (int i = 0; i < 16; i++)
    sum = ((wide)sum + mul(mul(powers[i], powers[i]), coefficients[i])) % P;
  return sum;
}

Pair square(Pair z) {
  return (Pair){((wide)mul(z.re, z.re) + P - mul(z.im, z.im)) % P,
                (wide)2 * mul(z.re, z.im) % P};
}

// With AVX-512 comes FMA, which would round this once.
double drift(fe *x, double a, double b, double c) {
  fe y[8];
  for (int i = 0; i < 8; i++)
    y[i] = x[i];
  for (int round = 0; round < 64; round++)
#pragma unroll
    for (int i = 0; i < 8; i++)
      y[i] = mul(y[i], y[i]);
  for (int i = 0; i < 8; i++)
    x[i] = y[i];
  return a * b + c + (__builtin_powi(a, 2) - (2 * a - 1));
}
