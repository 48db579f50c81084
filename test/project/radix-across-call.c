// Above 1,088 bits, R depends on a function's processor. So a residue is made
// canonical before it passes to a function with other features, and only then.
//
// DEFINE: %{lift} = %clang -std=c23 -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o -
// DEFINE: %{steps} = %opt -passes='function(sroa),%planning' -S
// RUN: %{lift} -DFEATURES='"avx512ifma"' | %{steps} | FileCheck %s --check-prefixes=CHECK,APART
// RUN: %{lift} -DFEATURES='"adx"' | %{steps} | FileCheck %s --check-prefixes=CHECK,ALIKE

typedef unsigned _BitInt(1280) fe;
typedef unsigned _BitInt(2560) wide;
static constexpr fe P = ((fe)1 << 1279) - ((fe)0x1234567 << 700) - 12345;

// CHECK-LABEL: define internal {{.*}} @squares
// APART: x0*R
// ALIKE-NOT: x0*R
// CHECK: ret void
[[gnu::target(FEATURES)]] static void squares(fe *x, int n) {
  fe y = *x;
  while (n--)
    y = (wide)y * y % P;
  *x = y;
}

void power(fe *out, const fe *in, int n) {
  fe x = (wide)*in * *in % P;
  squares(&x, n);
  *out = (wide)x * x % P;
}
