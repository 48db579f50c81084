// Each remark's advice works: once it is taken, the remark goes and fewer values
// are fully reduced.
//
// REQUIRES: x86_64
// DEFINE: %{remarks} = %modfold -std=c23 -O2 -fno-caret-diagnostics -Rpass-missed=modfold -Rpass-analysis=modfold -S %s -o %t
// DEFINE: %{count} = %python %root/test/counts/Inputs/count.py %s --by-function --compiler %modfold
// RUN: %{remarks} -DTAKEN=0 2>&1 | FileCheck %s --check-prefix=SAID --implicit-check-not=remark: --implicit-check-not=note:
// RUN: %{remarks} -DTAKEN=1 2>&1 | count 0
// RUN: %{count} -DTAKEN=0 | FileCheck %s --check-prefix=BEFORE
// RUN: %{count} -DTAKEN=1 | FileCheck %s --check-prefix=AFTER

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((fe)1 << 255) - 19;

static fe mul(fe a, fe b) { return (wide)a * b % P; }

// BEFORE: wrapping_product: {{.*}} exits 2,
// AFTER: wrapping_product: {{.*}} exits 1,
fe wrapping_product(fe a, fe b) {
#if TAKEN
  return (wide)mul(a, a) * b % P;
#else
  // SAID-DAG: advice.c:[[@LINE+1]]:{{.*}} remark: this product can wrap {{.*}} cast an operand
  return mul(a, a) * b % P;
#endif
}

// BEFORE: wrapping_difference: {{.*}} exits 2,
// AFTER: wrapping_difference: {{.*}} exits 1,
fe wrapping_difference(fe a, fe b) {
  // SAID-DAG: advice.c:[[@LINE+1]]:{{.*}} remark: this difference can wrap {{.*}} reduce the subtracted value
  return (mul(a, a) + P - (TAKEN ? b % P : b)) % P;
}

// BEFORE: stored: {{.*}} exits 2,
// AFTER: stored: {{.*}} exits 1,
void stored(fe *out, const fe *in, int n) {
  fe x = *out;
  for (int i = 0; i < n; i++) {
    x = mul(x, in[i]);
    if (!TAKEN)
      // SAID-DAG: advice.c:[[@LINE+1]]:{{.*}} remark: {{.*}} store it at the end
      *out = x;
  }
  *out = mul(x, x);
}

#if TAKEN
[[gnu::noinline]] static fe twist(fe x) { return mul(x, x); }
#else
fe twist(fe x);
#endif

// BEFORE: called: {{.*}} exits 2,
// AFTER: called: {{.*}} exits 1,
fe called(fe x, int n) {
  for (int i = 0; i < n; i++)
    // SAID-DAG: advice.c:[[@LINE+1]]:{{.*}} remark: {{.*}} a function in another file; define that function in this file, or compile with -flto
    x = twist(mul(x, x));
  return mul(x, x);
}

// BEFORE: compared: {{.*}} exits 2,
// AFTER: compared: {{.*}} exits 1,
bool compared(fe x, fe y, int n) {
  bool seen = false;
  for (int i = 0; i < n; i++) {
    x = mul(x, x);
    // SAID-DAG: advice.c:[[@LINE+1]]:{{.*}} remark: {{.*}} compare outside the loop
    seen |= !TAKEN && x == 0;
  }
  return seen | (mul(x, y) == 0);
}

// Here the one exit moves out of the loop.
void merged(fe *out, const fe *in, const bool *restart, int n) {
  fe x = 1;
  // SAID-DAG: advice.c:{{[1-9][0-9]*}}:{{.*}} remark: {{.*}} reduce that one too
  for (int i = 0; i < n; i++) {
    fe square = mul(x, x), fresh = TAKEN ? in[i] % P : in[i];
    x = restart[i] ? fresh : square;
  }
  *out = x;
}

