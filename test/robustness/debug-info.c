// Lowered code keeps its source line, and -g changes no instruction.
//
// RUN: %modfold -std=c23 -O2 -g -S -emit-llvm %s -o - | FileCheck %s
// RUN: %modfold -std=c23 -O0 -g -S -emit-llvm %s -o - | not grep 'urem i'
// RUN: %modfold -std=c23 -O2 -g -c %s -o %t.o
// RUN: llvm-objcopy -O binary -j .text %t.o %t.with
// RUN: %modfold -std=c23 -O2 -c %s -o %t.o
// RUN: llvm-objcopy -O binary -j .text %t.o %t.without
// RUN: cmp %t.with %t.without

typedef unsigned _BitInt(256) u256;
typedef unsigned _BitInt(512) u512;

static constexpr u256 P = ((u256)1 << 255) - 19;

// CHECK-LABEL: define {{.*}} @step(
// CHECK: mul {{.*}}i128 {{.*}}, !dbg ![[PRODUCT:[0-9]+]]
// CHECK: @llvm.fshr.i64({{.*}}, !dbg ![[SHIFT:[0-9]+]]
// CHECK: ret void
void step(u256 *x, const u256 *y, unsigned amount) {
  // CHECK-DAG: ![[PRODUCT]] = !DILocation(line: [[#@LINE+1]],
  u256 product = (u512)*x * *y % P;
  // CHECK-DAG: ![[SHIFT]] = !DILocation(line: [[#@LINE+1]],
  *x = product ^ *y >> amount;
}
