// Which divisors are taken for moduli, under each value of the option.

// DEFINE: %{cc} = %modfold -std=c23 -Oz -S %s -o %t.s -Rpass=modfold -fno-caret-diagnostics
// DEFINE: %{remarks} = 2>&1 | FileCheck %s --allow-empty --implicit-check-not=took

// RUN: %{cc} %{remarks} --check-prefix=TAKEN
// RUN: FileCheck %s --input-file %t.s --check-prefixes=CODE,SOME
// RUN: %{cc} -mllvm -modfold-word-moduli=auto %{remarks} --check-prefix=TAKEN
// RUN: %{cc} -mllvm -modfold-word-moduli=all %{remarks} --check-prefixes=ALL
// RUN: FileCheck %s --input-file %t.s --check-prefix=CODE --implicit-check-not={{div[bwlq]}}

// RUN: %{cc} -mllvm -modfold-word-moduli=off %{remarks} --check-prefix=OFF
// OFF-NOT: remark
// RUN: FileCheck %s --input-file %t.s --check-prefix=DIVIDES
// DIVIDES-LABEL: in_loop:
// DIVIDES: {{div[bwlq]}}

// RUN: not %{cc} -mllvm -modfold-word-moduli=some 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: modfold-word-moduli option: Cannot find option named 'some'

#include <stdint.h>

// TAKEN-DAG: taken.c:[[#@LINE+4]]:{{.*}} took 3329 as a modulus
// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took 3329 as
// CODE-LABEL: product:
// SOME-NOT: {{div[bwlq]}}
uint16_t product(uint16_t a, uint16_t b) { return (uint32_t)a * b % 3329; }

// CODE-LABEL: same_divisor:
// SOME-NOT: {{div[bwlq]}}
int64_t same_divisor(int64_t x) { return x / -3329; }

// TAKEN-DAG: taken.c:[[#@LINE+4]]:{{.*}} took 8380417 as
// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took 8380417 as
// CODE-LABEL: from_quotient:
// SOME-NOT: {{div[bwlq]}}
int64_t from_quotient(int64_t a, int64_t b) { int64_t x = a * b; return x - x / 8380417 * 8380417; }

// A prime with long transforms needs no product.
// TAKEN-DAG: taken.c:[[#@LINE+4]]:{{.*}} took 12289 as
// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took 12289 as
// CODE-LABEL: in_place:
// SOME-NOT: {{div[bwlq]}}
void in_place(uint32_t *a, int n) { while (n--) a[n] %= 12289; }

// TAKEN-DAG: taken.c:[[#@LINE+4]]:{{.*}} took this divisor as
// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took this divisor as
// CODE-LABEL: in_loop:
// SOME-NOT: {{div[bwlq]}}
uint32_t in_loop(uint64_t x, int n, uint32_t m) { while (n--) x = x * x % m; return x; }

// TAKEN-DAG: taken.c:[[#@LINE+4]]:{{.*}} took this divisor as
// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took this divisor as
// CODE-LABEL: widened:
// SOME-NOT: {{div[bwlq]}}
uint32_t widened(uint32_t a, uint32_t b, uint32_t m) { return (uint64_t)a * b % m; }

// These two are not planned, but no constant is divided by.
// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took 1000003 as
// CODE-LABEL: constant_factor:
// SOME-NOT: {{div[bwlq]}}
uint32_t constant_factor(uint32_t x) { return x * 31 % 1000003; }

// ALL-DAG: taken.c:[[#@LINE+3]]:{{.*}} took 7681 as
// CODE-LABEL: only_quotient:
// SOME-NOT: {{div[bwlq]}}
uint32_t only_quotient(uint32_t a, uint32_t b) { return a * b / 7681; }

uint32_t power_of_two(uint32_t a, uint32_t b) { return a * b % 8192; }
