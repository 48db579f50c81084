// A sum that is divided, and so is not proved, says so. Only a run-time modulus may choose that.
//
// RUN: %modfold -std=c23 -O2 -Rpass-analysis=modfold -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CHOSEN
// RUN: not %modfold -std=c23 -O2 -c %s -o %t.o \
// RUN:   -mllvm -debug-counter=crandall-reduction=99 2>&1 | FileCheck %s --check-prefix=SKIPPED

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;

// CHOSEN: unplanned.c:[[@LINE+1]]:{{.*}} remark: this sum does not repay Montgomery form{{.*}}does not prove
fe lone(fe a, fe b, fe m) { return (wide)a * b % m; }

// SKIPPED: error: modfold: this sum has no plan
fe fixed(fe a, fe b) { return (wide)a * b % (((wide)1 << 255) - 19); }
