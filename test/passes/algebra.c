// RUN: %clang -std=c23 -O0 -Xclang -disable-O0-optnone --target=x86_64 -S \
// RUN:   -emit-llvm %s -o - | opt -passes=always-inline,sroa,globaldce -o %t.bc
// DEFINE: %{lift} = %opt -passes=%planning -S %t.bc
// RUN: %{lift} | FileCheck %s --check-prefixes=CHECK,SHARED,MERGED,COMBINED
// RUN: %{lift} -modfold-share-reductions=false | FileCheck %s --check-prefixes=CHECK,UNSHARED
// RUN: %{lift} -modfold-cse=false | FileCheck %s --check-prefixes=CHECK,UNMERGED
// RUN: %{lift} -modfold-combine-terms=false | FileCheck %s --check-prefixes=CHECK,UNCOMBINED

typedef unsigned _BitInt(521) fe;
typedef unsigned _BitInt(1042) wide;
#define INLINE [[gnu::always_inline]] static inline

static constexpr fe P = ~(fe)0;
INLINE fe add(fe a, fe b) { return ((wide)a + b) % P; }
INLINE fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
INLINE fe mul(fe a, fe b) { return (wide)a * b % P; }

// CHECK-LABEL: define {{.*}} @dot(
// SHARED: sum crandall 1*x0*x1 + 1*x2*x3 mod
// UNSHARED-COUNT-2: sum crandall 1*x0*x1 mod
// UNSHARED: sum crandall 1*x0 + 1*x1 mod
// SHARED-NOT: sum
// CHECK: ret void
fe dot(fe a, fe b, fe c, fe d) { return add(mul(a, b), mul(c, d)); }

// CHECK-LABEL: define {{.*}} @commuted(
// MERGED: sum crandall 1*x0*x1 mod
// MERGED: sum crandall 1*x0*x0 mod
// UNMERGED-COUNT-3: sum crandall 1*x0*x1 mod
// CHECK: ret void
fe commuted(fe a, fe b) { return mul(mul(a, b), mul(b, a)); }

// CHECK-LABEL: define {{.*}} @repeated(
// COMBINED: sum crandall 5*x0 mod
// COMBINED-NOT: sum
// UNCOMBINED-COUNT-3: call {{.*}}sum
// CHECK: ret void
fe repeated(fe a) {
  fe twice = add(a, a);
  return add(add(twice, twice), a);
}

// A doubling in Jacobian coordinates with a = -3. Every kernel counts here,
// even those that only add, and Barbosa, Moss and Page need 13 reductions.
// RUN: %{lift} | llvm-extract -S -func doubling | grep 'call.*modfold.sum' | grep -c 'x[0-9]\*x' \
// RUN:   | FileCheck %s --check-prefix=PRODUCTS
// RUN: %{lift} | llvm-extract -S -func doubling | grep -c 'call.*modfold.sum' \
// RUN:   | FileCheck %s --check-prefix=KERNELS
// PRODUCTS: {{^[1-8]$}}
// KERNELS: {{^([1-9]|1[01])$}}
void doubling(fe *restrict out, fe x, fe y, fe z) {
  fe zz = mul(z, z), yy = mul(y, y);
  fe slope = mul(sub(x, zz), add(x, zz));
  slope = add(add(slope, slope), slope);
  fe s = mul(x, yy), y4 = mul(yy, yy), yz = mul(y, z);
  s = add(s, s);
  s = add(s, s);
  y4 = add(y4, y4);
  y4 = add(y4, y4);
  y4 = add(y4, y4);
  fe x3 = sub(mul(slope, slope), add(s, s));
  out[0] = x3;
  out[1] = sub(mul(slope, sub(s, x3)), y4);
  out[2] = add(yz, yz);
}
