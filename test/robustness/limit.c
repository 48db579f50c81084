// Past the width limit there is one error, at once. A function that is off is left to LLVM.
//
// RUN: not %modfold %lenient -std=c23 -O2 -c %s -o %t.o -DMODE= 2>&1 | FileCheck %s
// RUN: %modfold -std=c23 -O2 -S -emit-llvm %s -o - -DMODE='[[clang::annotate("modfold.off")]]' \
// RUN:   | FileCheck %s --check-prefix=IR

typedef unsigned _BitInt(16384) largest;
typedef unsigned _BitInt(32768) product;
typedef unsigned _BitInt(32832) beyond;

// IR-LABEL: @within(
// IR-NOT: {{mul|urem}} {{.*}}i32768
void within(largest *x, const largest *m) { *x = (product)*x * *x % *m; }

// IR-LABEL: @past(
// IR: urem i32832
// CHECK-NOT: {{warning|error}}:
// CHECK: limit.c:{{.*}} error: modfold: {{.*}}wider than the limit of 16384 bits{{.*}}modfold.off
// CHECK-NOT: {{warning|error}}:
MODE void past(beyond *x, const beyond *m) { *x %= *m; }
