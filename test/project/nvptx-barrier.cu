// 64-bit words keep their upper halves on an NVIDIA GPU. There the constraint "r" is a 32-bit
// register, so the PTX narrows a 64-bit operand and then extends it with zeros (cvt.u64.u32).
//
// RUN: %modfold %lenient %wide -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_90 \
// RUN:   -Xclang -target-feature -Xclang +ptx80 -O2 -S -emit-llvm %s -o - | FileCheck %s
// CHECK: define {{.*}} @smaller(
// CHECK-NOT: {{i64( [}])? asm .*"=&?r[,"]}}

typedef unsigned __int128 u128;

extern "C" __attribute__((device)) void smaller(u128 *r, const u128 *a, const u128 *b) {
  u128 x = *a, y = *b;
  *r = x < y ? x : y;
}
