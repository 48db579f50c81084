// A short ladder named NAME, modulo MODULUS, which has at most 192 bits.
typedef unsigned _BitInt(192) fe;
typedef unsigned _BitInt(384) wide;

static constexpr fe P = MODULUS;

void NAME(fe *out, const fe *in) {
  fe a = in[0] % P, b = in[1] % P;
  for (int i = 0; i < 40; i++) {
    fe difference = -(in[2] >> i & 1) & (a ^ b);
    a ^= difference;
    b ^= difference;
    fe product = (wide)a * b % P;
    a = ((wide)a + P - product) % P;
    b = ((wide)b + product) % P;
  }
  *out = a;
}
