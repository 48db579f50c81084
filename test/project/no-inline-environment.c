// Under -fno-inline, a helper stays a call if it runs in another environment
// than its caller, or looks at its own frame.
//
// RUN: %modfold -std=c23 -O2 -fno-inline -S -emit-llvm %s -o - | FileCheck %s
// CHECK-DAG: call {{.*}} @in_ram(
// CHECK-DAG: call {{.*}} @wiped(
// CHECK-DAG: call {{.*}} @traced(

typedef unsigned _BitInt(128) number;
void *caller;

[[gnu::section(".ram")]] static number in_ram(number a) {
  return a * a % 1000003;
}
[[gnu::zero_call_used_regs("all")]] static number wiped(number a) {
  return a * a % 1000003;
}
static number traced(number a) {
  caller = __builtin_return_address(0);
  return a * a % 1000003;
}

number all(number x) { return traced(wiped(in_ram(x))); }
