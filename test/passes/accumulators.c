// A sum of products goes round its loop at double length.
//
// RUN: %clang -std=c23 -O1 --target=x86_64 -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=%planning -S %t.ll | FileCheck %s
// RUN: %opt -passes=%planning -modfold-share-reductions=false -S %t.ll | FileCheck %s --check-prefix=OFF

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(576) wide;
static constexpr fe P = ((wide)1 << 256) / 7 | 1;

// CHECK-LABEL: define {{.*}} @one_remainder(
// CHECK:         phi i544
// OFF-NOT:       phi i544
fe one_remainder(const fe *a, const fe *b) {
  wide sum = 0;
  for (int i = 0; i < 100; i++)
    sum += (wide)a[i] * b[i];
  return sum % P;
}

// CHECK-LABEL: define {{.*}} @any_length(
// CHECK:         phi i544
fe any_length(const fe *a, const fe *b, long length) {
  fe sum = 0;
  for (long i = 0; i < length; i++)
    sum = (sum + (wide)a[i] * b[i] % P) % P;
  return sum;
}

// CHECK-LABEL: define {{.*}} @read_in_the_loop(
// CHECK-NOT:     phi i544
// CHECK:         ret void
fe read_in_the_loop(fe *a, const fe *b) {
  fe sum = 0;
  for (int i = 0; i < 100; i++)
    a[i] = sum = (sum + (wide)a[i] * b[i]) % P;
  return sum;
}
