// A transform gets versions for a modulus that it cannot overwrite, for a short
// one, and for an array that it has filled. execution/transforms.test runs them.
//
// RUN: %modfold -O2 -march=x86-64-v3 -Rpass=modfold -S %s -o %t 2>&1 | FileCheck %s

typedef unsigned long u64;

// Lanes pay only where the sums take both their terms as residues.
// CHECK-DAG: with Shoup's quotient
// CHECK-DAG: this loop runs in 4 lanes
void transform(u64 *a, const u64 *roots, const u64 *q, u64 n) {
  for (u64 groups = 1, half = n / 2; half; groups *= 2, half /= 2)
    for (u64 i = 0; i < groups; i++)
      for (u64 *x = a + 2 * i * half, j = 0; j < half; j++) {
        u64 u = x[j], v = (unsigned __int128)x[j + half] * roots[i] % *q;
        x[j] = (u + v) % *q;
        x[j + half] = (u + *q - v) % *q;
      }
}
