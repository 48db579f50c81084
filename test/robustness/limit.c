// RUN: %modfold %lenient -std=c23 -O2 -S -emit-llvm %s -o %t.ll 2>&1 | FileCheck %s -DKIND=warning
// RUN: FileCheck %s --check-prefix=IR < %t.ll
// RUN: not %modfold -std=c23 -O2 -S -emit-llvm %s -o %t.ll 2>&1 \
// RUN:   | FileCheck %s -DKIND=error

typedef unsigned _BitInt(16384) largest;
typedef unsigned _BitInt(32768) product;
typedef unsigned _BitInt(32832) beyond;

// IR-LABEL: @within(
// IR-NOT: {{mul|urem}} {{.*}}i32768
void within(largest *x, const largest *m) { *x = (product)*x * *x % *m; }

// IR-LABEL: @past(
// IR: urem i32832
// CHECK-NOT: {{warning|error}}:
// CHECK: limit.c:{{.*}} [[KIND]]: modfold: {{.*}}wider than the limit of 16384 bits
// CHECK-NOT: {{warning|error}}:
void past(beyond *x, const beyond *m) { *x %= *m; }
