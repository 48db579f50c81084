// Signed products by a run-time modulus, a choice between them, and a quotient
// beside its remainder.
typedef _BitInt(128) wide;
typedef unsigned _BitInt(128) slot;

void run(slot *out, const slot *in) {
  long long r = in[0], a = in[1], m = in[2];
  for (int i = 0; i < 4; i++) {
    long long t = (wide)r * a % m;
    r = in[i & 1] < in[3] ? t : r;
    a = (wide)a * t % m;
  }
  slot v = in[3];
  out[0] = r;
  out[1] = v / 100000000000000000039uwb;
  out[2] = v % 100000000000000000039uwb;
}
