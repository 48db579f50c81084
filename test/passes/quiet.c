// Code with neither wide nor field arithmetic compiles to the same bytes as without the plugin,
// even where LLVM makes wide operations of its own.

// DEFINE: %{level} =
// DEFINE: %{same} = %clang %{level} -c %s -o %t.stock.o && %modfold %{level} -c %s -o %t.o && cmp %t.stock.o %t.o
// REDEFINE: %{level} = -O0 -g
// RUN: %{same}
// REDEFINE: %{level} = -O2
// RUN: %{same}
// REDEFINE: %{level} = -O3 -g
// RUN: %{same}
// REDEFINE: %{level} = -O2 -flto
// RUN: %{same}

#include <stdint.h>

typedef struct {
  uint64_t low, high;
} pair;

pair swap(pair p) { return (pair){p.high, p.low}; }

uint64_t remainder_of(uint64_t x, uint64_t m) { return x % m; }

// LLVM closes this sum with a 65-bit product.
uint64_t triangle(uint64_t n) {
  uint64_t sum = 0;
  for (uint64_t i = 0; i < n; i++)
    sum += i * i;
  return sum;
}

uint64_t load(const uint8_t *bytes) {
  uint64_t x = 0;
  for (int i = 0; i < 8; i++)
    x = x << 8 | bytes[i];
  return x;
}
