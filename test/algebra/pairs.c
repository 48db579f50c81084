// Integers that travel as two words are whole again when the late steps see
// them, and functions that others call keep their signatures.
// REQUIRES: x86_64
// RUN: %modfold -std=c23 -O2 -S -emit-llvm -o /dev/null %s \
// RUN:   -mllvm -print-before=elim-avail-extern 2>&1 | FileCheck %s

typedef unsigned _BitInt(95) fe;
typedef unsigned _BitInt(190) wide;

// CHECK: define {{.*}} { i64, i64 } @multiply(i64 {{[^,]*}}, i64 {{[^,]*}}, i64 {{[^,]*}}, i64 {{[^,]*}})
[[gnu::noinline]] fe multiply(fe a, fe b) {
  return (wide)a * b % (((fe)1 << 89) - 1);
}

// CHECK-LABEL: define {{.*}} @square(
// CHECK-NOT: {{alloca|phi i64}}
// CHECK: phi i{{95|128}}
// CHECK: call {{.*}}i128 @multiply.{{.*}}(i128 {{[^,]*}}, i128 {{[^,]*}})
fe square(fe x, int times) {
  while (times--)
    x = multiply(x, x);
  return x;
}
