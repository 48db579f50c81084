// Functions of a modulus of BITS bits that is secret, but for its length and
// parity.

typedef unsigned _BitInt(BITS) num;
typedef unsigned _BitInt(2 * BITS) wide;
typedef signed _BitInt(2 * BITS) signed_wide;

// Valgrind tracks each bit, but the compiler must not see which are fixed.
static num public_ends(num secret, unsigned length, unsigned parity) {
  volatile num ends = (num)1 << (length - 1) | parity;
  volatile num middle = ((num)1 << (length - 1)) - 2;
  return (secret & middle) | ends;
}

[[gnu::noinline]] static num chain(num x, num y, num m) {
  x = ((wide)x * 3) % m, y = ((wide)y * 5) % m;
  for (int i = 0; i < 8; i++) {
    x = ((wide)x * x % m + y) % m;
    y = ((wide)x * y % m + m - x) % m;
  }
  return y;
}

void odd(num *out, const num *in) {
  out[0] = chain(in[0], in[1], public_ends(in[2], BITS, 1));
  out[1] = chain(in[0], in[1], public_ends(in[2], BITS / 2 - 3, 1));
}

void even(num *out, const num *in) {
  out[0] = chain(in[0], in[1], public_ends(in[2], BITS - 5, 0));
}

void divide(signed_wide *out, const num *in) {
  num d = public_ends(in[2], BITS - 9, 0);
  signed_wide x = (wide)in[0] << BITS | in[1];
  *out = x / d ^ x % d;
}
