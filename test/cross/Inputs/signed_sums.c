// Signed sums among products, whose signs are secret too. The modulus is an
// input.
typedef _BitInt(128) num;
typedef _BitInt(256) wide;

void run(num *out, const num *in) {
  num m = in[2], x = in[0] % m, y = in[1] % m;
  for (int i = 0; i < 4; i++) {
    num product = (wide)x * y % m;
    x = ((wide)x * x + y) % m;
    y = ((wide)product - x) % m;
  }
  out[0] = x;
  out[1] = y;
}
