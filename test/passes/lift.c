// DEFINE: %{lift} = %clang -std=c23 -O2 -Xclang -disable-llvm-passes --target=x86_64 -S -emit-llvm %s -o - \
// DEFINE:   | %opt -passes='function(sroa),cgscc(inline),function(sroa,early-cse),globaldce,%planning' -S
// RUN: %{lift} | FileCheck %s --implicit-check-not='urem i{{[0-9][0-9][0-9]}}'
// RUN: %{lift} -modfold-across-phis=false | FileCheck %s --check-prefix=BLOCK
// RUN: %{lift} -modfold-incomplete=false | FileCheck %s --check-prefix=COMPLETE

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;

static constexpr fe P = ((wide)1 << 255) - 19;
static constexpr fe DENSE =
    0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001uwb;

static fe mul(fe a, fe b, fe m) { return (wide)a * b % m; }

// Only the value that leaves the loop is reduced below P.
// CHECK-LABEL: define {{.*}} @lazy(
// CHECK: phi i256
// CHECK-DAG: call i256 {{.*}} crandall 1*x0*x1
// CHECK-DAG: call i256 {{.*}} crandall 1*x0*x0
// CHECK-DAG: call i255 {{.*}} crandall 1*x0 mod {{.*}} limit 0x7f{{f+}}ec"
// BLOCK-LABEL: define {{.*}} @lazy(
// BLOCK: call i256 {{.*}} crandall 1*x0*x0
// BLOCK: call i255 {{.*}} crandall 1*x0*x1 {{.*}} limit 0x7f{{f+}}ec"
// COMPLETE-LABEL: define {{.*}} @lazy(
// COMPLETE: call i255 {{.*}} crandall 1*x0*x0 {{.*}} limit 0x7f{{f+}}ec"
// COMPLETE: call i255 {{.*}} crandall 1*x0*x1 {{.*}} limit 0x7f{{f+}}ec"
fe lazy(fe x, fe y, int n) {
  x %= P;
  for (int i = 0; i < n; i++)
    x = mul(mul(x, x, P), y, P);
  return x;
}

// CHECK-LABEL: define {{.*}} @lone(
// CHECK: barrett 1*x0*x1
fe lone(fe x, fe y) { return mul(x, y, DENSE); }

// The loop holds one product and no conversion, though its result may be the
// unreduced x.
// CHECK-LABEL: define {{.*}} @chain(
// CHECK: montgomery 0x{{[0-9a-f]+}}*x0/R
// CHECK: phi
// CHECK-DAG: montgomery 1*x0*x0/R
// CHECK-DAG: montgomery 1*x0/R
fe chain(fe x, int n) {
  for (int i = 0; i < n; i++)
    x = mul(x, x, DENSE);
  return x;
}

// CHECK-LABEL: define {{.*}} @run_time(
// CHECK-DAG: montgomery 1*x0*x1/R mod i255
// CHECK-DAG: montgomery 1*x0 + 1*x1 mod i255
// CHECK-DAG: montgomery -1*x0 + 1*x1 mod i255
void run_time(fe *out, fe x, fe y, fe m, int n) {
  x %= m;
  y %= m;
  for (int i = 0; i < n; i++) {
    wide sum = (wide)x + y;
    fe difference = x >= y ? x - y : x + (m - y);
    x = mul(sum >= m ? sum - m : sum, difference, m);
  }
  *out = x;
}
