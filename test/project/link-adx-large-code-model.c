// ADX code links when the large code model is chosen at link time.
//
// RUN: %modfold %wide -std=c23 -O2 --target=x86_64-linux-gnu -march=broadwell -fPIC -flto -c %s -o %t.o
// RUN: ld.lld -shared -mllvm -code-model=large %t.o -o %t.so
// RUN: %modfold -std=c23 -O2 -march=broadwell -S -emit-llvm %s -o - | llc -code-model=large | FileCheck %s
// CHECK: adoxq

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = 0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001uwb;

void square(fe *x) { *x = (wide)*x * *x % P; }
