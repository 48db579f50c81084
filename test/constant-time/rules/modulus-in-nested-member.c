// One field of a structure is one modulus, also when the structure lies inside another. Once it is
// taken, no `%` by it is a divide instruction.
//
// RUN: %modfold -std=c23 -O2 --target=x86_64-linux-gnu -ffreestanding -S %s -o - | FileCheck %s
// CHECK-NOT: {{^[[:space:]]+i?div}}

#include <stddef.h>
#include <stdint.h>
struct ring { size_t n; uint32_t q; };
struct context { int level; struct ring ring; };

void multiply(uint32_t *a, const uint32_t *b, const struct ring *r) {
  for (size_t i = 0; i < r->n; i++) a[i] = (uint64_t)a[i] * b[i] % r->q;
}
void add(uint32_t *a, const uint32_t *b, const struct context *c) {
  for (size_t i = 0; i < c->ring.n; i++) a[i] = (a[i] + b[i]) % c->ring.q;
}
