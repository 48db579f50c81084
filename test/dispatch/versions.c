// Which functions get versions, and why the others do not.
//
// DEFINE: %{compile} = %dispatch -std=c23 -O2 -Rpass=modfold -Rpass-missed=modfold -c %s -o %t.o
// RUN: %{compile} 2>&1 | FileCheck %s
// RUN: llvm-nm %t.o | FileCheck %s --check-prefix=SYMBOL \
// RUN:   --implicit-check-not=.avx --implicit-check-not=.baseline
// RUN: %{compile} -mno-avx512f 2>&1 | FileCheck %s --check-prefix=NARROW
// RUN: %{compile} -mgeneral-regs-only -DPLAIN && llvm-nm %t.o | not grep avx
// RUN: %{compile} --target=aarch64-linux-gnu -DPLAIN 2>&1 | FileCheck %s --check-prefix=ARM
// ARM: multiply gets no versions, since its target is not x86-64

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((fe)1 << 255) - 19;

// SYMBOL-DAG: t multiply.avx2
// SYMBOL-DAG: t multiply.baseline
// CHECK-DAG: multiply has versions for any x86-64 and AVX2 [
fe multiply(fe a, fe b) { return (wide)a * b % P; }

// SYMBOL-DAG: t scale.avx512
// SYMBOL-DAG: t scale.avx2
// SYMBOL-DAG: t scale.baseline
// CHECK-DAG: scale has versions for any x86-64, AVX2 and AVX-512
// NARROW: scale has versions for any x86-64 and AVX2 [
void scale(unsigned *x, int count) {
  for (int i = 0; i < count; i++)
    x[i] = (unsigned long)x[i] * x[i] % 2013265921;
}

// No processor has better code for these two.
// SYMBOL-DAG: T one_word
unsigned one_word(unsigned a, unsigned b) { return (unsigned long)a * b % 8380417; }
// SYMBOL-DAG: T no_field
unsigned no_field(unsigned a) { return a * a / 3; }

// This leaves the choice to its callee.
// SYMBOL-DAG: T scale_twice
void scale_twice(unsigned *x, unsigned *y, int count) {
  [[clang::noinline]] scale(x, count);
  [[clang::noinline]] scale(y, count);
}

// CHECK-DAG: replaceable gets no versions, since another definition may replace it
[[gnu::weak]] fe replaceable(fe a) { return (wide)a * a % P; }

// Its callee makes the choice.
// SYMBOL-DAG: t cube.avx2
// SYMBOL-DAG: t cube.baseline
[[gnu::noinline]] static fe cube(fe a) { return (wide)a * a % P * a % P; }
fe variadic(fe a, ...) { return cube(a); }

#ifndef PLAIN
// CHECK-DAG: assembly gets no versions, since other features would change
fe assembly(fe a, double *d) {
  __asm__("sqrtsd %0, %0" : "+v"(*d));
  return (wide)a * a % P;
}
#endif
