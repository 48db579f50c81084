// Square-and-multiply on a bit-serial Montgomery multiplication with R = 2^96,
// which needs no multiplier and no division. It branches on its operands, since
// that is the quickest way.
#include "../programs/rsa95.h"

// Three words. The compiler turns sums of these into add-with-carry chains.
typedef unsigned _BitInt(96) triple;

static triple load(const number *x) {
  return (triple)x->words[2] << 64 | (triple)x->words[1] << 32 | x->words[0];
}

// a * b / R modulo n, for a and b below n. The sum t stays below 2n, which fits
// in three words because it is halved before a bit's addend joins it.
static triple multiply(triple a, triple b, triple n) {
  // Half of each possible addend, rounded up for an odd t.
  triple half_n = (n >> 1) + 1, b_plus_n = b + n;
  triple even = b & 1 ? b_plus_n >> 1 : b >> 1;
  triple odd = (b & 1 ? b >> 1 : b_plus_n >> 1) + 1;
  triple t = 0;
  for (int word = 0; word < 3; word++, a >>= 32) {
    uint32_t bits = (uint32_t)a;
    for (int i = 0; i < 32; i++, bits >>= 1) {
      bool low = t & 1;
      t >>= 1;
      if (bits & 1)
        t += low ? odd : even;
      else if (low)
        t += half_n;
    }
  }
  return t >= n ? t - n : t;
}

// x * R modulo n, by doubling.
static triple enter(triple x, triple n) {
  for (int i = 0; i < 96; i++) {
    x <<= 1;
    if (x >= n)
      x -= n;
  }
  return x;
}

void run(number *out, const request *in) {
  triple n = load(&in->modulus), base = enter(load(&in->base), n), x = base;
  for (int i = top_bit(&in->exponent) - 1; i >= 0; i--) {
    x = multiply(x, x, n);
    if (bit(&in->exponent, i))
      x = multiply(x, base, n);
  }
  x = multiply(x, 1, n);
  *out = (number){{x, x >> 32, x >> 64}};
}
