// One field of a structure is one modulus throughout the file, with
// -fno-strict-aliasing too.
//
// RUN: %modfold -std=c23 -O2 -fno-strict-aliasing -S %s -o %t.s
// RUN: not grep -E "^[[:space:]]+i?div[bwlq][[:space:]]" %t.s

#include <stddef.h>
#include <stdint.h>
typedef uint32_t u32;
typedef uint64_t u64;
struct ring {
  u32 n, q;
};
void mul(u32 *restrict o, const u32 *a, const u32 *b, const struct ring *r) {
  for (u32 i = 0; i < r->n; i++)
    o[i] = (u64)a[i] * b[i] % r->q;
}
void add(u32 *restrict o, const u32 *a, const u32 *b, const struct ring *r) {
  for (u32 i = 0; i < r->n; i++)
    o[i] = ((u64)a[i] + b[i]) % r->q;
}
