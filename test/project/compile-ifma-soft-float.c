// Soft-float code, which has no vector registers, compiles for a processor with
// AVX-512 IFMA.
//
// RUN: %modfold %wide -std=c23 -O2 -c %s -o %t.o \
// RUN:   --target=x86_64-linux-gnu -march=icelake-server -Xclang -msoft-float

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void square_four(fe *v, int n) {
  fe a = v[0], b = v[1], c = v[2], d = v[3];
  while (n--) {
    a = (wide)a * a % P;
    b = (wide)b * b % P;
    c = (wide)c * c % P;
    d = (wide)d * d % P;
  }
  v[0] = a, v[1] = b, v[2] = c, v[3] = d;
}
