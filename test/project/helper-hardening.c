// The functions that ModFold generates are hardened like the function that they
// came from.
//
// RUN: %modfold %wide -std=c23 -S -emit-llvm %s -o %t.ll \
// RUN:   -Os --target=aarch64-linux-gnu -ffixed-x18 -fsanitize=shadow-call-stack \
// RUN:   -mspeculative-load-hardening -fstack-protector-all -fzero-call-used-regs=all \
// RUN:   -fstack-clash-protection -mstack-probe-size=1024
// RUN: %python %S/Inputs/callees_have.py %t.ll mul \
// RUN:   shadowcallstack speculative_load_hardening sspreq zero-call-used-regs \
// RUN:   probe-stack stack-probe-size

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void mul(fe *r, const fe *a, const fe *b) { *r = (wide)*a * *b % P; }
