// ADX code and a wipe compile when an external assembler is given Intel syntax.
//
// REQUIRES: x86_64
// RUN: %modfold %wide -std=c23 -O2 -c %s -o %t.o \
// RUN:   -madx -mbmi2 -masm=intel -fno-integrated-as

typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;

void explicit_bzero(void *, unsigned long);

void mul(fe *r, fe *a, const fe *b) {
  *r = (wide)*a * *b % P;
  explicit_bzero(a, sizeof *a);
}
