// Each version is proved, and wipes, by itself.
//
// DEFINE: %{compile} = %dispatch -std=c23 -O2 -Rpass=modfold -c %s -o %t.o
// RUN: %{compile} 2>&1 | FileCheck %s --implicit-check-not='by_address is constant'
//
// A link proves those versions again, and makes no versions of them.
// RUN: %dispatch -std=c23 -O2 -flto=thin -fPIC -shared %s -o %t.so -Wl,-mllvm,-pass-remarks=modfold \
// RUN:   2>&1 | FileCheck %s --check-prefix=LINKED --implicit-check-not='has versions'
// LINKED: by_address for AVX2 is constant time{{$}}
//
// RUN: not %{compile} -modfold-repair=false 2>&1 | FileCheck %s --check-prefix=LEAK

#include <modfold.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((fe)1 << 255) - 19;

// CHECK-DAG: by_address for any x86-64 is constant time
// CHECK-DAG: by_address for AVX2 is constant time
void by_address(fe *out, MODFOLD_SECRET const fe *key, const fe table[4]) {
  // LEAK: verdicts.c:[[@LINE+1]]:{{.*}} error: modfold: {{.*}}secret
  *out = (wide)*key * table[*key & 3] % P;
}

// A private function chooses for a caller that cannot.
// CHECK-DAG: square for AVX2 is constant time
// CHECK-DAG: replaceable is constant time
[[gnu::noinline]] static fe square(const fe *x) {
  return *x & 1 ? (wide)*x * *x % P : 0;
}
[[gnu::weak]] void replaceable(fe *out, MODFOLD_SECRET const fe *key) {
  *out = square(key);
}

// CHECK-DAG: by_value for any x86-64 is constant time
// CHECK-DAG: by_value for AVX2 is constant time
void by_value(fe *out, MODFOLD_SECRET fe key) { *out = (wide)key * key % P; }

// The choice has this secret in its own registers, so it wipes too.
// CHECK-DAG: in_register for AVX2 is constant time
// CHECK-DAG: in_register is constant time
void in_register(fe *out, MODFOLD_SECRET unsigned long key) {
  *out = (wide)*out * *out % P * key % P;
}
