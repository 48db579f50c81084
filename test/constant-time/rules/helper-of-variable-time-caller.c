// An annotation never weakens another function. A helper with a word-size modulus gets no divide
// instruction from being inlined into a variable-time caller.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+i?div}}


static void scale(unsigned *a, unsigned secret, unsigned m, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    a[i] = (unsigned long)a[i] * secret % m;
}
[[clang::annotate("modfold.variable_time")]]
void run(unsigned *a, unsigned secret, unsigned m, unsigned long n) { scale(a, secret, m, n); }
