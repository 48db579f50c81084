// RUN: %modfold -std=c23 -O2 -c %s -o %t.o -Rpass=modfold -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="steps at once"
// RUN: %modfold -std=c23 -Os -c %s -o %t.o -Rpass=modfold -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SMALL --implicit-check-not="steps at once"
// SMALL: took 2013265921

#include <stddef.h>
#include <stdint.h>

typedef unsigned _BitInt(130) fe;
typedef unsigned _BitInt(264) wide;
static constexpr uint32_t P = 2013265921;
static constexpr fe Poly1305 = ((wide)1 << 130) - 5;

uint32_t evaluate(const uint32_t *c, size_t n, uint32_t x) {
  uint64_t h = 0;
  for (size_t i = 0; i < n; i++)
    // CHECK: horner.c:[[#@LINE+1]]:{{.*}} this loop takes 4 steps at once, with powers of its factor
    h = (h * x + c[i]) % P;
  return h;
}

fe authenticate(const unsigned __int128 *blocks, size_t n, unsigned __int128 r) {
  fe h = 0;
  for (size_t i = 0; i < n; i++)
    // CHECK: horner.c:[[#@LINE+1]]:{{.*}} this loop takes 4 steps at once
    h = ((wide)h + blocks[i]) * r % Poly1305;
  return h;
}

uint32_t constant_factor(const uint32_t *c, size_t n) {
  uint64_t h = 0;
  for (size_t i = 0; i < n; i++)
    // CHECK: horner.c:[[#@LINE+1]]:{{.*}} this loop takes 4 steps at once
    h = (h * 123456789 + c[i]) % P;
  return h;
}

void running_product(uint32_t *table, size_t n, uint32_t x) {
  uint32_t power = 1;
  for (size_t i = 0; i < n; i++) {
    table[i] = power;
    // CHECK: horner.c:[[#@LINE+1]]:{{.*}} this loop takes 4 steps at once
    power = (uint64_t)power * x % P;
  }
}

void from_the_element_before(uint32_t *table, size_t n, uint32_t x) {
  for (size_t i = 1; i < n; i++)
    // CHECK: horner.c:[[#@LINE+1]]:{{.*}} this loop takes 4 steps at once
    table[i] = (uint64_t)table[i - 1] * x % P;
}

uint32_t short_constant(const uint32_t *c, size_t n) {
  uint64_t h = 0;
  for (size_t i = 0; i < n; i++)
    h = (h * 31 + c[i]) % P;
  return h;
}

uint32_t too_short(const uint32_t *c, uint32_t x) {
  uint64_t h = 0;
  for (size_t i = 0; i < 12; i++)
    h = (h * x + c[i]) % P;
  return h;
}

uint32_t factor_changes(const uint32_t *c, size_t n) {
  uint64_t h = 1;
  for (size_t i = 0; i < n; i++)
    h = (h * c[i] + 1) % P;
  return h;
}

void every_step_is_read(uint32_t *c, size_t n, uint32_t x) {
  uint64_t h = 0;
  for (size_t i = 0; i < n; i++)
    c[i] = h = (h * x + c[i]) % P;
}
