// The primes of a residue number system are one field of a structure. Once a product takes that
// field, sums by it have no divide instruction either.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -ffreestanding -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+i?div}}

#include <stddef.h>
#include <stdint.h>
struct basis { uint32_t q[8]; size_t n; };

void multiply(uint32_t *a, const uint32_t *b, const struct basis *r, int level) {
  for (size_t i = 0; i < r->n; i++) a[i] = (uint64_t)a[i] * b[i] % r->q[level];
}
void add(uint32_t *a, const uint32_t *b, const struct basis *r, int level) {
  for (size_t i = 0; i < r->n; i++) a[i] = (a[i] + b[i]) % r->q[level];
}
