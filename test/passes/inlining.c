// A helper that is not to be inlined stays, unless each call to it would
// prepare a run-time modulus again.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64 -Rpass=modfold \
// RUN:   -fno-caret-diagnostics -S %s -o %t 2>&1 | FileCheck %s --implicit-check-not=remark
// RUN: FileCheck %s --check-prefix=CODE --implicit-check-not=by_variable < %t

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;

[[gnu::noinline]] static void by_variable(fe *x, const fe *m) {
  // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: reduced modulo a run-time modulus by montgomery, or by division if it is even, on 4 limbs of 64 bits (x86-64)
  *x = (wide)*x * *x % *m;
}

[[gnu::noinline]] static void by_constant(fe *x, const fe *m) {
  // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: reduced modulo 2^255 - 19
  *x = (wide)*x * *x % *m;
}

fe variable(fe x, fe m) {
  for (int i = 0; i < 100; i++)
    // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: inlined, so that its run-time modulus is prepared once
    by_variable(&x, &m);
  return x;
}

// CODE: call{{.*}} by_constant
fe constant(fe x, int count) {
  fe m = ((fe)1 << 255) - 19, y = x;
  for (int i = 0; i < count; i++)
    by_constant(&y, &m);
  return y;
}
