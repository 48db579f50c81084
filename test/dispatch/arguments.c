// A version that wipes an argument wipes the one that the caller made, and not a copy of it.
//
// RUN: %dispatch -std=c23 -O2 -S -emit-llvm %s -o - | FileCheck %s
// CHECK-LABEL: @use({{.*}} byval
// CHECK: call {{.*}}@use.avx2(
// CHECK-NOT: byval
// CHECK-SAME: {{$}}
// CHECK-LABEL: define {{.*}}@use.avx2(
// CHECK-NOT: byval
// CHECK-SAME: {{$}}
//
// A caller still keeps its own value.
// RUN: %dispatch -std=c23 -O2 %s -o %t && %t

void explicit_bzero(void *, __SIZE_TYPE__);

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((fe)1 << 255) - 19;

[[gnu::noinline]] fe use(fe key) {
  fe square = (wide)key * key % P;
  explicit_bzero(&key, sizeof key);
  return square;
}

int main(int count, char **) {
  fe key = (wide)(P - 2 - count) * (P - count) % P;
  return use(key) + use(key) + key != 21;
}
