// DEFINE: %{compile} = %modfold -std=c23 -O2 --target=x86_64-linux-gnu -fno-caret-diagnostics -S %s -o %t
// RUN: %{compile} -Rpass-analysis=modfold 2>&1 | FileCheck %s --check-prefix=WRAP --implicit-check-not=remark
// RUN: %{compile} -Rpass-missed=modfold 2>&1 | FileCheck %s --check-prefix=MISSED --implicit-check-not=remark
// RUN: %{compile} -fsave-optimization-record -foptimization-record-passes=modfold -foptimization-record-file=%t.yaml
// RUN: FileCheck %s --check-prefix=RECORD --input-file %t.yaml
// RECORD-DAG: Name: Wrap
// RECORD-DAG: Name: Exact

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(512) u512;

static constexpr fe P = ((u256)1 << 255) - 19;

// WRAP-DAG: remarks.c:[[#@LINE+1]]:{{.*}} remark: this product can wrap at 256 bits before it is reduced modulo 2^255 - 19{{.*}} cast an operand
static u256 narrow(u256 a, u256 b) { return a * b % P; }

// One remark serves both copies.
u256 twice(u256 a, u256 b) { return narrow(narrow(a, b), b); }

// WRAP-DAG: remarks.c:[[#@LINE+1]]:{{.*}} remark: this difference can wrap{{.*}} reduce the subtracted value first
fe subtract(fe a, fe b) { return ((u512)a + P - b) % P; }

fe subtract_reduced(fe a, fe b) { return ((u512)a + P - b % P) % P; }

void powers(fe *out, fe x, int n) {
  x %= P;
  for (int i = 0; i < n; i++) {
    x = (u512)x * x % P;
    // MISSED: remarks.c:[[#@LINE+1]]:{{.*}} remark: a value is fully reduced modulo 2^255 - 19 inside a loop because it is stored where other code may read it
    out[i] = x;
  }
}
