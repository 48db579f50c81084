// What is left unrepaired gets a remark with the reason. Public code gets none.
//
// RUN: %modfold -std=c23 -O2 -Rpass-analysis=modfold -fno-caret-diagnostics -S %s -o %t 2>&1 \
// RUN:   | grep -e 'keeps its branch' -e 'address depends' | FileCheck %s --implicit-check-not=remark

typedef unsigned _BitInt(128) fe;
typedef unsigned _BitInt(256) wide;
static constexpr fe P = ((wide)1 << 127) - 1;
static fe mul(fe a, fe b) { return (wide)a * b % P; }
fe unknown(fe);

fe calls(fe x) {
  // CHECK-DAG: refusals.c:[[#@LINE+1]]:{{.*}} remark: {{.*}}keeps its branch, because it {{.*}}call
  return x & 1 ? unknown(x) : mul(x, x);
}

fe reads(fe x, const fe *p) {
  // CHECK-DAG: refusals.c:[[#@LINE+1]]:{{.*}} remark: {{.*}}keeps its branch, because it reads
  return x & 1 ? mul(x, *p) : x;
}

void writes(fe x, fe *p) {
  // CHECK-DAG: refusals.c:[[#@LINE+1]]:{{.*}} remark: {{.*}}keeps its branch, because it writes
  x & 1 ? *p = mul(x, x) : 0;
}

fe unsized(fe x, const fe *table) {
  // CHECK-DAG: refusals.c:[[#@LINE+1]]:{{.*}} remark: {{.*}}address depends on data
  return mul(x, table[x & 3]);
}

fe searches(fe x) {
  for (int i = 0; i < 1000000; i++) {
    x = mul(x, x);
    // CHECK-DAG: refusals.c:[[#@LINE+1]]:{{.*}} remark: {{.*}}keeps its branch, because it leaves a long loop
    if (x & 1)
      return i;
  }
  return x;
}

fe counts(fe x, const fe *table, const fe *optional) {
  for (int i = 0; i < 9; i++)
    x = i & 1 ? unknown(x) : mul(x, table[i]);
  return optional ? mul(x, *optional) : x;
}

[[clang::annotate("modfold.variable_time")]] fe verifies(fe x, const fe *p) {
  return x & 1 ? mul(x, *p) : x;
}
