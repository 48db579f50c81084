// A vector of bits in a table keeps its value when the table goes into Montgomery form.
//
// RUN: %modfold %wide -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: total 40,

#include <stdio.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = 0x30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47uwb;
typedef bool flags __attribute__((ext_vector_type(4)));

static const struct {
  fe factor;
  flags on;
} table[] = {{P - 3, {1, 1}}, {P - 5, {1, 1}}, {P - 7, {1, 1}}, {P - 11, {1, 1}}};

volatile unsigned steps = 40;

int main(void) {
  fe x = steps;
  double total = 0;
  for (unsigned i = 0, n = steps; i < n; i++) {
    x = (wide)x * table[i % 4].factor % P;
    total += table[i % 4].on[i % 2];
  }
  printf("total %g, product %llx\n", total, (unsigned long long)x);
}
