// A recursive function prepares its modulus once, and hands the result on.
//
// RUN: %modfold -O2 -mlzcnt -S -emit-llvm %s -o - | FileCheck %s

typedef unsigned long u64;

// CHECK-LABEL: define {{.*}} @power(
// CHECK: {{ctlz|lzcnt|modfold_prepare}}
// CHECK: call {{.*}} @[[COPY:power.[0-9]+]](
// CHECK: define internal {{.*}} @[[COPY]](
// CHECK-NOT: {{ctlz|lzcnt|modfold_prepare}}
// CHECK: call {{.*}} @[[COPY]](
// CHECK-NOT: {{ctlz|lzcnt|modfold_prepare}}
// CHECK: {{^}}}
u64 power(u64 x, u64 e, u64 m) {
  if (!e)
    return 1;
  u64 rest = power((unsigned __int128)x * x % m, e / 2, m);
  return e % 2 ? (unsigned __int128)rest * x % m : rest;
}
