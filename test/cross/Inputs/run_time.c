// Residues and a division, with a modulus of BITS bits that is an input.
typedef unsigned _BitInt(BITS) num;
typedef unsigned _BitInt(2 * BITS) wide;
typedef unsigned _BitInt(640) slot;

void run(slot *out, const slot *in) {
  num m = in[2], x = (wide)(num)in[0] * 3 % m, y = (wide)(num)in[1] * 5 % m;
  for (int i = 0; i < 8; i++) {
    x = ((wide)x * x % m + y) % m;
    y = ((wide)x * y % m + m - x) % m;
  }
  out[0] = y;
  out[1] = (num)(((wide)(num)in[0] << BITS | (num)in[1]) / m);
}
