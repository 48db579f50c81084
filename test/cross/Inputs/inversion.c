typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P = MODULUS;

void run(fe *out, const fe *in) {
  fe x = *in, r = 1;
  for (fe e = P - 2; e; e >>= 1, x = (wide)x * x % P)
    if (e & 1)
      r = (wide)r * x % P;
  *out = r;
}
