// The functions that ModFold generates sign their return addresses when the
// program does.
//
// RUN: %modfold %wide -std=c23 -S -emit-llvm %s -o %t.ll \
// RUN:   -Os --target=aarch64-linux-pauthtest
// RUN: %python %S/Inputs/callees_have.py %t.ll mul \
// RUN:   ptrauth-returns ptrauth-auth-traps

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void mul(fe *r, const fe *a, const fe *b) { *r = (wide)*a * *b % P; }
