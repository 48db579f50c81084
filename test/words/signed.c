// A signed remainder that feeds itself cannot run in lanes. It gets LLVM's own
// product by a reciprocal, since a magnitude and a sign would lengthen the
// chain. Where LLVM would divide, it is still multiplied out.

// DEFINE: %{cc} = %modfold -ffreestanding -fno-unroll-loops -S %s -o -
// RUN: %{cc} -O2 --target=x86_64-linux-gnu \
// RUN:   | FileCheck %s --check-prefixes=CHECK,QUICK --implicit-check-not=div --implicit-check-not=cmovn
// RUN: %{cc} -Oz --target=x86_64-linux-gnu | FileCheck %s --implicit-check-not=div
// RUN: %{cc} -O0 --target=x86_64-linux-gnu | FileCheck %s --implicit-check-not=div
// RUN: %{cc} -O2 --target=aarch64-linux-gnu | FileCheck %s --implicit-check-not=div
// RUN: %{cc} -Oz --target=riscv64-linux-gnu | FileCheck %s --implicit-check-not='{{div|rem}}'

// CHECK-LABEL: factorial:
// QUICK: sarq $29
// CHECK: .size
long factorial(long n) {
  long r = 1;
  for (long i = 1; i <= n; i++)
    r = r * i % 1000000007;
  return r;
}
