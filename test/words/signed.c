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

// The remainder of a short sum keeps its sign in lanes too.
//
// RUN: %{cc} -O2 --target=x86_64-linux-gnu -march=x86-64-v3 \
// RUN:   | FileCheck %s --check-prefix=LANES --implicit-check-not=div --implicit-check-not=vpabs
// RUN: %{cc} -O2 --target=aarch64-linux-gnu -march=armv9-a | FileCheck %s --implicit-check-not=div
// RUN: %{cc} -O2 --target=x86_64-linux-gnu -march=x86-64-v3 -emit-llvm | not grep -E "srem.* 4591"
// LANES-LABEL: accumulate:
// LANES: vpmuldq
void accumulate(short *restrict r, const short *a, short factor, long n) {
  for (long i = 0; i < n; i++)
    r[i] = (r[i] + a[i] * factor) % 4591;
}

// LANES-LABEL: trits:
// LANES: vpmulhw
// LANES-NOT: vpmuldq
void trits(signed char *restrict r, const signed char *a, long n) {
  for (long i = 0; i < n; i++)
    r[i] = (r[i] + a[i] * a[i + 1]) % 3;
}
