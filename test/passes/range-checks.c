// A range check tells the analysis that a sum cannot wrap.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64 -Rpass-analysis=modfold \
// RUN:   -S %s -o %t 2>&1 | FileCheck %s --implicit-check-not='can wrap'

typedef unsigned _BitInt(256) fe;
static constexpr fe P = ((fe)1 << 255) - 19;

fe rejected(fe a, fe b) {
  if (a >= P || b == 0 || b >= P)
    return 0;
  return (a + b) % P;
}

fe assumed(fe a, fe b) {
  __builtin_assume(a < P && b < P);
  return (a + b) % P;
}

fe either(fe a, fe b) {
  if (a >= P && b >= P)
    return 0;
  // CHECK: [[@LINE+1]]:{{.*}} remark: this sum can wrap
  return (a + b) % P;
}

fe wrong_side(fe a, fe b) {
  if (a < P || b < P)
    return 0;
  // CHECK: [[@LINE+1]]:{{.*}} remark: this sum can wrap
  return (a + b) % P;
}
