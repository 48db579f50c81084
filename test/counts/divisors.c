// Divisions that would be long ones, or be repeated, if they were not understood.
//
// RUN: %count %s --by-function --compiler %modfold | FileCheck %s

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;

// CHECK: signed_power: montgomery, products 2, {{.*}}, divisions 0
long signed_power(long x, unsigned long e, long m) {
  long r = 1;
  for (; e; e >>= 1) {
    if (e & 1)
      r = (__int128)r * x % m;
    x = (__int128)x * x % m;
  }
  return r;
}

// One version converts the factor before the loop, and the other divides.
// CHECK: scale: any+montgomery, products 2,
struct context {
  fe modulus;
};
void scale(fe *x, fe by, const struct context *context, unsigned long count) {
  for (unsigned long i = 0; i < count; i++)
    x[i] = (wide)x[i] * by % context->modulus;
}

// The quotient comes from the remainder.
// RUN: %modfold -std=c23 -O2 -Rpass=modfold -fno-caret-diagnostics -S %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BOTH --implicit-check-not="divided by"
// BOTH: [[@LINE+4]]:{{.*}} reduced modulo
void both(fe *out, const wide *x) {
  wide value = *x;
  constexpr wide D = ((wide)1 << 300) / 7;
  out[0] = value / D;
  out[1] = value % D;
}
