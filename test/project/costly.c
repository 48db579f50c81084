// Where constant time may cost more than LLVM's code, a remark names the ways
// out, and taking one removes it.
//
// DEFINE: %{compile} = %modfold -std=c23 -O2 -Rpass-missed=modfold -fno-caret-diagnostics -S %s -o %t
// RUN: %{compile} -DMODE= 2>&1 | FileCheck %s --implicit-check-not=remark
// RUN: %{compile} -DMODE= -mllvm -modfold-variable-time 2>&1 | not grep "constant time"
// RUN: %{compile} '-DMODE=[[clang::annotate("modfold.variable_time")]]' 2>&1 | not grep "constant time"
// RUN: %{compile} '-DMODE=[[clang::annotate("modfold.off")]]' 2>&1 | count 0

typedef unsigned __int128 u128;
typedef unsigned _BitInt(256) u256;

MODE unsigned long mulmod(unsigned long a, unsigned long b, unsigned long m) {
  // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: this division {{.*}} -modfold-variable-time, {{.*}}"modfold.variable_time"{{.*}}"modfold.off"
  return (u128)a * b % m;
}

MODE u256 gcd(u256 a, u256 b) {
  while (b) {
    // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: this division
    u256 rest = a % b;
    a = b, b = rest;
  }
  return a;
}

// CHECK-DAG: [[@LINE+1]]:{{.*}} remark: this product is computed on both paths
MODE u256 sometimes(u256 a, u256 b, bool c) { return c ? a * b : a; }

// CHECK-DAG: [[@LINE+1]]:{{.*}} remark: this count reads every word
MODE int zeros(u256 a) { return __builtin_ctzg(a); }

MODE u128 crc(u128 c) {
#pragma nounroll
  // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: as it stands here, this loop is no product
  for (int i = 0; i < 8; i++)
    // CHECK-DAG: [[@LINE+1]]:{{.*}} remark: this loop takes one bit at a time
    c = c & 1 ? c >> 1 ^ 0x220808a00a2022200c430uwb : c >> 1;
  return c;
}
