// REQUIRES: x86_64
// DEFINE: %{remarks} = %modfold -std=c23 -O2 -g -Rpass=modfold \
// DEFINE:   -fno-caret-diagnostics -S -emit-llvm -o %t.ll %s
// DEFINE: %{check} = FileCheck %s --implicit-check-not=divsteps \
// DEFINE:   --implicit-check-not="a chain"
// RUN: %{remarks} 2>&1 | %{check} --check-prefixes=INVERT,ROOT
// RUN: FileCheck %s < %t.ll
// RUN: %{remarks} -mllvm -modfold-inversion=false 2>&1 \
// RUN:   | %{check} --check-prefixes=FERMAT,ROOT
// RUN: %{remarks} -mllvm -modfold-exponentiation=false 2>&1 \
// RUN:   | %{check} --check-prefix=INVERT

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

#define POWER(base, exponent)                                                  \
  fe r = 1;                                                                    \
  for (int i = 254; i >= 0; i--) {                                             \
    r = (wide)r * r % P;                                                       \
    if ((exponent) >> i & 1)                                                   \
      r = (wide)r * (base) % P;                                                \
  }                                                                            \
  return r

// INVERT-DAG: [[#@LINE+2]]:{{.*}} modulo the prime 2^255 - 19 uses divsteps
// FERMAT-DAG: [[#@LINE+1]]:{{.*}} power 2^255 - 21 {{.*}} a chain of 268
fe invert(fe x) { POWER(x, P - 2); }

// The base is loaded inside the loop, under a condition.
// INVERT-DAG: [[#@LINE+2]]:{{.*}} uses divsteps
// FERMAT-DAG: [[#@LINE+1]]:{{.*}} a chain
fe invert_in_memory(const fe *x) { POWER(*x, P - 2); }

// INVERT-DAG: [[#@LINE+2]]:{{.*}} uses divsteps
// FERMAT-DAG: [[#@LINE+1]]:{{.*}} a chain
[[gnu::target("bmi2")]] fe invert_with_bmi2(fe x) { POWER(x, P - 2); }

// ROOT-DAG: [[#@LINE+1]]:{{.*}} power 2^252 - 2 {{.*}} a chain of 264 products
fe root(fe x) { POWER(x, (P + 3) / 8); }

fe volatile_base(const volatile fe *x) { POWER(*x, P - 2); }
fe unknown_exponent(fe x, fe e) { POWER(x, e); }

// The result may be the base.
void in_place(fe *r, const fe *x) {
  for (int i = 0; i < 200; i++) {
    *r = (wide)*r * *r % P;
    *r = (wide)*r * *x % P;
  }
}

fe already_shortest(fe x) {
  for (int i = 0; i < 200; i++)
    x = (wide)x * x % P;
  return x;
}

fe never_ends(fe x) {
  for (fe r = x;; r = (wide)r * x % P)
    ;
}

// There is one inversion for each set of CPU features.
// CHECK-COUNT-2: define internal {{.*}} @modfold_invert
// CHECK-NOT: define internal {{.*}} @modfold_invert
