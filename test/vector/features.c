// A target attribute reaches the helpers that do wide arithmetic, and no others.
//
// RUN: %modfold -std=c23 -O1 -march=x86-64 -S -emit-llvm %s -o - | FileCheck %s

typedef unsigned _BitInt(256) u256;

[[gnu::noinline]] static void square(u256 *x) { *x *= *x; }
[[gnu::noinline]] static void twice(u256 *x) { square(x), square(x); }
[[gnu::noinline]] static void narrow(u256 *x) { ++*(char *)x; }
[[gnu::noinline, gnu::weak]] void replaceable(u256 *x) { *x *= 3; }
[[gnu::noinline, gnu::target("no-adx")]] static void refuses(u256 *x) {
  *x *= 5;
}

// CHECK-LABEL: define {{.*}} @baseline(
// CHECK:         call {{.*}} @twice(
void baseline(u256 *x) { twice(x); }

// CHECK-LABEL: define {{.*}} @fast(
// CHECK-NEXT:    call {{.*}} @[[TWICE:twice\.[0-9]+]](
// CHECK-NEXT:    call {{.*}} @narrow(
// CHECK-NEXT:    call {{.*}} @replaceable(
// CHECK-NEXT:    call {{.*}} @refuses(
[[gnu::target("adx,bmi2")]] void fast(u256 *x) {
  twice(x), narrow(x), replaceable(x), refuses(x);
}

// CHECK:      define internal {{.*}} @[[TWICE]](
// CHECK-NEXT:   call {{.*}} @[[SQUARE:square\.[0-9]+]](
// CHECK:      define internal {{.*}} @[[SQUARE]]({{.*}} #[[ATTRIBUTES:[0-9]+]]
// CHECK:      attributes #[[ATTRIBUTES]] = {{.*}}+adx
