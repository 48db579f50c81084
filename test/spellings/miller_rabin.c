// One round of the Miller-Rabin test, which compares residues between products.
//   in:  n || base
//   out: 1 if n is a strong probable prime to that base, or else 0
// RUN: %check(128 1280)
#include "numbers.h"

const size_t in_size = 2 * BYTES, out_size = 1;

static num mul(num a, num b, num n) { return (wide)a * b % n; }

static num power(num base, num exponent, num n) {
  num r = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1)
      r = mul(r, base, n);
    base = mul(base, base, n);
  }
  return r;
}

static bool is_probable_prime(num n, num base) {
  if (n < 3 || n % 2 == 0)
    return n == 2;
  num odd_part = n - 1;
  int twos = 0;
  for (; odd_part % 2 == 0; odd_part /= 2)
    twos++;

  num x = power(base, odd_part, n);
  if (x == 1)
    return true;
  for (int i = 0; i < twos; i++, x = mul(x, x, n))
    if (x == n - 1)
      return true;
  return false;
}

void run(uint8_t *out, const uint8_t *in) {
  *out = is_probable_prime(load(in, 0), load(in, 1));
}
