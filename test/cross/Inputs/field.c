// Every field operation and a masked swap, on any two BITS-bit values.
typedef unsigned _BitInt(BITS) fe;
typedef unsigned _BitInt(2 * BITS) wide;

static constexpr fe P = MODULUS;

void run(fe out[2], const fe in[2]) {
  fe x = in[0] % P, y = in[1] % P;
#pragma nounroll
  for (int i = 0; i < 3; i++) {
    fe product = (wide)x * y % P, square = (wide)x * x % P;
    x = ((wide)product + square) % P;
    y = ((wide)product + P - square) % P;
    fe swap = -(in[0] >> i & 1) & (x ^ y);
    x ^= swap;
    y ^= swap;
  }
  out[0] = x;
  out[1] = y;
}
