// -fplugin alone, -fpass-plugin alone and both give the same object, and the
// passes run once.
//
// DEFINE: %{compile} = %clang -std=c23 -O2 -c %s
// RUN: %{compile} -fplugin=%plugin -mllvm -modfold-strict -o %t.front.o
// RUN: %{compile} -fpass-plugin=%plugin -o %t.pass.o && cmp %t.front.o %t.pass.o
// RUN: %{compile} -fplugin=%plugin -fpass-plugin=%plugin -o %t.both.o -Xclang -fdebug-pass-manager \
// RUN:   2>&1 | FileCheck %s --check-prefix=ONCE --implicit-check-not='pass: modfold-{{early|late}}'
// RUN: cmp %t.front.o %t.both.o
// RUN: %{compile} -o %t.stock.o && not cmp -s %t.front.o %t.stock.o
// ONCE: Running pass: modfold-early
// ONCE: Running pass: modfold-late
//
// Steps that compile nothing are content with it.
// RUN: %clang -std=c23 -fplugin=%plugin -E %s -o %t.i
// RUN: %clang -std=c23 -fplugin=%plugin -fsyntax-only %s
// RUN: %clang -fplugin=%plugin -c %S/Inputs/mixed/data.S -o %t.o
//
// Clang lets no front-end plugin see a file of IR. That is an error, and never stock code.
// RUN: %clang -std=c23 -S -emit-llvm %s -o %t.ll
// RUN: not %clang -fplugin=%plugin -c %t.ll -o %t.o 2>&1 | FileCheck %s --check-prefix=IR
// RUN: not %{compile} -fplugin=%plugin -save-temps=obj -o %t.o 2>&1 | FileCheck %s --check-prefix=IR
// RUN: %clang -fplugin=%plugin -fpass-plugin=%plugin -c %t.ll -o %t.o
// IR: error: modfold: -fplugin alone cannot run the plugin on LLVM IR{{.*}} add -fpass-plugin
//
// RUN: not %{compile} -fplugin=%plugin -fplugin-arg-modfold-strict -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ARGUMENT
// ARGUMENT: error: modfold: 'strict' is a plugin argument

typedef unsigned _BitInt(128) num;
typedef unsigned _BitInt(256) wide;
void square(num *x) { *x = (wide)*x * *x % (((wide)1 << 127) - 1); }
