// A write under a secret condition has no effect unless the source makes it.
//
// RUN: %modfold -I%root/include -std=gnu23 -O0 %s -o %t && %t
// RUN: %modfold -I%root/include -std=gnu23 -O2 %s -o %t && %t

#include "Inputs/common.h"
#include <modfold.h>

// The shorter copies do not cover the first.
KEEP unsigned shrinking(MODFOLD_SECRET unsigned key, const char *source) {
  char buffer[8] = {0};
  unsigned sum = 0;
  for (size_t i = 0; i < 4; i++)
    if (key >> i & 1) {
      memcpy(buffer, source + 8 * i, 8 - i);
      sum = sum * 100 + buffer[7];
    }
  return sum;
}

static void sodium_memzero(void *p, size_t n) {
  for (volatile char *byte = p; n; n--)
    *byte++ = 0;
}
KEEP void wipe_if(MODFOLD_SECRET char out[8], MODFOLD_SECRET int bad) {
  if (bad)
    sodium_memzero(out, 8);
}

// One side of each choice cannot be touched.
static const int table[4] = {10, 20, 30, 40};
KEEP int or_null(MODFOLD_SECRET unsigned key) {
  const int *p = key < 4 ? &table[key] : nullptr;
  return p ? *p : -1;
}
KEEP int or_constant(MODFOLD_SECRET int key) {
  int own[4] = {};
  const int *p = key ? own : table;
  if (key)
    *(int *)p = 7;
  return *p;
}

int main(void) {
  assert(modfold_declassify(or_null(zero + 1)) == 20);
  assert(modfold_declassify(or_null(zero + 4)) == -1);
  assert(modfold_declassify(or_constant(zero + 1)) == 7);
  assert(modfold_declassify(or_constant(zero)) == 10);
  char source[32] = {[7] = 7}, out[8] = {7};
  assert(modfold_declassify(shrinking(zero + 2, source)) == 0);
  wipe_if(out, zero);
  assert(modfold_declassify(out[0]) == 7);
  wipe_if(out, zero + 1);
  assert(modfold_declassify(out[0]) == 0);
}
