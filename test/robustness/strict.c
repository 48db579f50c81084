// A division that is left is a remark, and under -modfold-strict an error.
//
// DEFINE: %{compile} = %modfold %lenient -std=c23 -O2 -gline-tables-only -S -emit-llvm %s -o %t
// RUN: %{compile} 2>&1 | count 0
// RUN: %{compile} -Rpass-missed=modfold 2>&1 | FileCheck %s -DKIND=remark
// RUN: not %{compile} -Xclang -mllvm -Xclang -modfold-strict 2>&1 | FileCheck %s -DKIND=error

typedef unsigned __int128 pair __attribute__((vector_size(32)));

// CHECK-NOT: [[KIND]]:
void lowered(unsigned __int128 *x) { *x %= 1000000007; }

// CHECK: strict.c:[[#@LINE+1]]:{{[0-9]+}}: [[KIND]]: {{.*}}division is left to LLVM
void left(pair *x, const pair *y) { *x %= *y; }
// CHECK-NOT: [[KIND]]:
