// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -madx -mbmi2 -Rpass=modfold \
// RUN:   -fno-caret-diagnostics -S %s -o %t 2>&1 | FileCheck %s

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) u512;

static constexpr fe P = ((u512)1 << 255) - 19;

// CHECK: lower-remarks.c:[[#@LINE+1]]:{{.*}} reduced modulo 2^255 - 19 by crandall on 4 limbs of 64 bits (x86-64 with ADX)
fe multiply(fe a, fe b) { return (u512)a * b % P; }

// CHECK: lower-remarks.c:[[#@LINE+1]]:{{.*}} multiplied on 8 limbs of 64 bits (x86-64 with ADX)
u512 product(fe a, fe b) { return (u512)a * b; }
