// A tower is flattened, so that each coefficient is reduced once, and its
// functions are not copied for their callers.
//
// DEFINE: %{tower} = %root/examples/bls12_381_fp12/tower.c
// DEFINE: %{count} = %python %root/test/counts/Inputs/count.py %{tower} --by-function --compiler %modfold
// RUN: %{count} | FileCheck %s --implicit-check-not=products
// CHECK: fp2_add: {{[a-z]+}}, products 0, reductions 0,
// CHECK: fp2_sub: {{[a-z]+}}, products 0, reductions 0,
// CHECK: fp2_mul: barrett+plain, products 3, reductions 2,
// CHECK: fp6_add: {{[a-z]+}}, products 0, reductions 0,
// CHECK: fp6_sub: {{[a-z]+}}, products 0, reductions 0,
// CHECK: fp6_mul: barrett+plain, products 18, reductions 6,
// CHECK: fp12_mul: barrett+plain, products 54, reductions 12,
// CHECK: fp12_sqr: barrett+plain, products 36, reductions 12,
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -march=icelake-server -Rpass=modfold \
// RUN:   -S -emit-llvm %{tower} -o %t 2>&1 | FileCheck %s --check-prefix=LANES
// LANES: 54 products modulo {{.*}} take 7 rounds of 8
//
// A function that is marked noinline stays.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=MARKED
// MARKED: call {{.*}} @fourth
// MARKED: call {{.*}} @twice
//
// -fno-inline keeps all but the helpers that spell one operation.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -fno-inline -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=ALL --implicit-check-not=@mul
// ALL: call {{.*}} @fourth
// ALL: call {{.*}} @next

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

static fe mul(fe a, fe b) { return (wide)a * b % P; }
[[gnu::noinline]] static fe twice(fe a) { return ((wide)a + a) % P; }
[[gnu::noinline]] static fe fourth(fe a) { return mul(mul(mul(a, a), a), a); }
static int next(int i) { return i + 1; }

int step(fe *x, int i) {
  *x = mul(twice(fourth(*x)), x[1]);
  return next(i);
}
