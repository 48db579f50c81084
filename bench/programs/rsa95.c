// Textbook square-and-multiply, with a 95-bit modulus known only at run time.
#include "rsa95.h"

typedef unsigned _BitInt(95) num;
typedef unsigned _BitInt(190) wide;

static num mul(num a, num b, num n) { return (wide)a * b % n; }

static num load(const number *x) {
  return (num)x->words[2] << 64 | (num)x->words[1] << 32 | x->words[0];
}

void run(number *out, const request *in) {
  num n = load(&in->modulus), base = load(&in->base), x = base;
  for (int i = top_bit(&in->exponent) - 1; i >= 0; i--) {
    x = mul(x, x, n);
    if (bit(&in->exponent, i))
      x = mul(x, base, n);
  }
  *out = (number){{x, x >> 32, x >> 64}};
}
