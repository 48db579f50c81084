// Code that opts out keeps its branch and its index, even when it is inlined into code that does not.
//
// RUN: %modfold -std=c23 -O2 -S -emit-llvm %s -o - -mllvm -modfold-lowering=none | FileCheck %s

typedef unsigned _BitInt(128) fe;
typedef unsigned _BitInt(256) wide;
static constexpr fe P = ((wide)1 << 127) - 1;
static fe mul(fe a, fe b) { return (wide)a * b % P; }
fe table[64];

[[clang::annotate("modfold.variable_time")]] static fe branch(fe x) { return x & 1 ? mul(x, x) : x; }
[[clang::annotate("modfold.variable_time")]] static fe look_up(fe x) { return mul(x, table[x & 63]); }

// CHECK-LABEL: @branches(
// CHECK: br i1
fe branches(fe x) { return branch(mul(x, x)); }

// CHECK-LABEL: @indexes(
// CHECK-NOT: br i1
// CHECK: getelementptr {{.*}} @table, {{.*}}i64 %
// CHECK-NOT: br i1
// CHECK: ret
fe indexes(fe x) { return look_up(mul(x, x)); }
