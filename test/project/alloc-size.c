// alloc_size still names the size after two earlier arguments are joined into one wide value, so
// _FORTIFY_SOURCE sees the true size of the block, or none.
//
// RUN: %modfold %wide -std=c23 -O2 %s -o %t
// RUN: %t | FileCheck %s
// CHECK: size {{(64|-1)$}}

#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 u128;

[[gnu::noinline, gnu::alloc_size(3)]]
static void *make(unsigned long low, unsigned long high, size_t size, size_t tag) {
  u128 key = (u128)high << 64 | low, *block = malloc(size);
  *block = key * key + tag;
  return block;
}

volatile size_t word = 3, size = 64, one = 1;

int main(void) {
  void *block = make(word, word, size, one);
  printf("size %ld\n", (long)__builtin_dynamic_object_size(block, 0));
}
