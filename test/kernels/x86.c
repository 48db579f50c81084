// The ADX assembly compiles however few registers are left, and appears only
// where it may.
// REQUIRES: x86_64

// DEFINE: %{cc} = %modfold -std=c23 %s
// DEFINE: %{adx} = %{cc} -madx -mbmi2
// RUN: %{adx} -O2 -S -o - | FileCheck %s --check-prefix=ADX
// RUN: %{adx} -O0 -fPIC -fsanitize=address -mstackrealign -c -o %t.o
// RUN: %{adx} -O2 -fPIC -fsanitize=address -fno-omit-frame-pointer -c -o %t.o
// RUN: %{adx} -O0 -fPIC -mstackrealign -c -o %t.o
// RUN: %{adx} -O2 -fPIC -fno-omit-frame-pointer -c -o %t.o
// RUN: %{adx} -O2 -fsanitize=safe-stack -fno-omit-frame-pointer -c -o %t.o
// RUN: %{adx} -O2 -fno-integrated-as -Wa,--fatal-warnings -c -o %t.o
// RUN: %{adx} -O2 -masm=intel -mcmodel=medium -fPIC -c -o %t.o

// A called kernel reads long operands in place, which takes more registers.
// RUN: %{adx} -DBITS=576 -O0 -fPIC -mstackrealign -c -o %t.o
// RUN: %{adx} -DBITS=576 -Os -fno-omit-frame-pointer -fstack-protector-all -c -o %t.o
// RUN: %{adx} -DBITS=576 -O0 -fsanitize=address -mstackrealign -c -o %t.o
// RUN: %{adx} -DBITS=576 -Os -fsanitize=address -fno-omit-frame-pointer -c -o %t.o

// DEFINE: %{portable} = -O2 -S -o - | FileCheck %s --implicit-check-not=adox
// RUN: %{cc} %{portable}
// RUN: %{cc} -madx %{portable}
// RUN: %{adx} -mllvm -modfold-lowering=portable %{portable}
// RUN: %{adx} -mcmodel=large %{portable}
// RUN: %{adx} -fsanitize=memory %{portable}

// ADX: mulxq
// ADX: adcxq
// ADX: adoxq
// CHECK: adcq

#ifndef BITS
#define BITS 384
#endif

typedef unsigned _BitInt(BITS) fe;
typedef unsigned _BitInt(2 * BITS) wide;

static constexpr fe M = (fe)-1 / 0x1234567;

void use(char *, char *);

// An aligned array beside one of variable length takes a base pointer.
void product(fe *x, const fe *y, int n) {
  alignas(64) char aligned[64];
  char variable[n];
  *x = (wide)*x * *y % M;
  use(aligned, variable);
}
