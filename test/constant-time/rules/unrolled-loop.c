// A loop in which q is fixed reduces a product by it, so q is taken and no
// divide instruction is left. That holds even though LLVM unrolls the loop.
//
// RUN: %modfold -std=c23 -O2 -S %s -o %t.s
// RUN: not grep -E "^[[:space:]]+i?div[bwlq][[:space:]]" %t.s

#include <stddef.h>
#include <stdint.h>
typedef uint32_t u32;
typedef uint64_t u64;
void pointwise(u32 *o, const u32 *a, const u32 *b, u32 q) {
  for (int i = 0; i < 8; i++)
    o[i] = (u64)a[i] * b[i] % q;
}
