// ADX code compiles in the medium code model, where a constant may be out of
// reach of %rip.
//
// RUN: %modfold %wide -std=c23 -O2 -c %s -o %t.o \
// RUN:   --target=x86_64-linux-gnu -madx -mbmi2 -fPIC -mcmodel=medium -mlarge-data-threshold=0

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void mul(fe *r, const fe *a, const fe *b) { *r = (wide)*a * *b % P; }
