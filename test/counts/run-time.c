// Loops modulo a run-time value divide only where that is the quicker way.
//
// RUN: %count %s --by-function --compiler %modfold | FileCheck %s --match-full-lines

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
typedef _BitInt(256) with_sign;
typedef _BitInt(512) wide_with_sign;

void one_modulus(fe *x, const fe *y, int n, fe m) {
  for (int i = 0; i < n; i++)
    x[i] = (wide)x[i] * y[i] % m;
}

void many_moduli(fe *x, const fe *y, int n, const fe *m) {
  for (int i = 0; i < n; i++)
    x[i] = (wide)x[i] * y[i] % m[i];
}

with_sign signed_sum(with_sign x, with_sign c, int n, with_sign m) {
  x %= m;
  for (int i = 0; i < n; i++)
    x = ((wide_with_sign)x * x + c) % m;
  return x;
}

// CHECK: one_modulus: montgomery, products 1, reductions 2, other sums 0, exits 1, divisions 0
// CHECK: many_moduli: any, products 1, reductions 1, other sums 0, exits 1, divisions 0
// CHECK: signed_sum: any+montgomery, products 1, reductions 2, other sums 5, exits 4, divisions 0

// A type with padding is cut to length each time that it is read back. The
// repaired choice must still leave one modulus, and one conversion at the end.
typedef unsigned _BitInt(255) padded;
static padded times(padded a, padded b, padded m) { return (wide)a * b % m; }

void padded_power(padded *out, const padded *in, const unsigned char *bits) {
  padded m = in[0], base = in[1] % m, x = base;
  for (int i = 0; i < 90; i++) {
    x = times(x, x, m);
    if (bits[i])
      x = times(x, base, m);
  }
  *out = x;
}

// CHECK: padded_power: montgomery, products 2, reductions 4, other sums 0, exits 1, divisions 0
