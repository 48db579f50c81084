// A table's other fields keep their values when its field elements go into Montgomery form.
//
// RUN: %modfold %wide -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: total 160,

#include <stdio.h>

typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = 0x30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47uwb;

static const struct {
  fe factor;
  long double weight;
} table[] = {{P - 3, 1.5}, {P - 5, 2.5}, {P - 7, 4}, {P - 11, 8}};

volatile unsigned steps = 40;

int main(void) {
  fe x = steps;
  double total = 0;
  for (unsigned i = 0, n = steps; i < n; i++) {
    x = (wide)x * table[i % 4].factor % P;
    total += table[i % 4].weight;
  }
  printf("total %g, product %llx\n", total, (unsigned long long)x);
}
