// 2ab + c holds a product of two variables, as 3ab + c does, so q is taken.
// LLVM spells the 2 as a shift.
//
// RUN: %modfold -std=c23 -O2 -S %s -o %t.s
// RUN: not grep -E "^[[:space:]]+i?div[bwlq][[:space:]]" %t.s

#include <stddef.h>
#include <stdint.h>
typedef uint32_t u32;
typedef uint64_t u64;
void cross(u32 *o, const uint16_t *a, const uint16_t *b, size_t n, u32 q) {
  for (size_t i = 0; i < n; i++)
    o[i] = ((u64)a[i] * b[i] * 2 + 1) % q;
}
