// A scan reaches every entry that the source does, and code that runs out of
// turn does not count on the source's promise that nothing overflows.
//
// RUN: %modfold -std=gnu23 -O0 %s -o %t && timeout 20 %t
// RUN: %modfold -std=gnu23 -O1 %s -o %t && timeout 20 %t
// RUN: %modfold -std=gnu23 -O2 %s -o %t && timeout 20 %t

#include "Inputs/common.h"
#include <limits.h>

typedef unsigned _BitInt(256) u256;
static u128 mul(u128 a, u128 b) { return (u256)a * b % ((u128)-1 >> 1); }

// The last stride of four is not filled.
KEEP u64 last_stride(u128 x) {
  u128 t[16], r = 1;
  for (int i = 0; i < 16; i++)
    t[i] = mul(x, i);
  const u128 *p = t + 1;
  for (int i = 0; i < 3; i++)
    if (mul(x, x) >> i & 1 || x == 1)
      p += 4;
  for (int j = 0; j < 3; j++)
    r = mul(r, p[j]);
  return r;
}

KEEP u64 last_row(u128 x, unsigned row, unsigned column) {
  u128 t[9];
  for (int i = 0; i < 9; i++)
    t[i] = mul(x, i);
  return mul(((u128(*)[2])t)[row][column], x);
}

KEEP static u128 from_end(const u128 *end, int back) {
  return mul(end[-1 - back], 7);
}
KEEP u64 ends_of_rows(u128 x, int back) {
  u128 t[2][4], (*rows)[4] = t, sum = 0;
  for (int i = 0; i < 8; i++)
    t[i / 4][i % 4] = mul(x, i);
  for (int i = 0; i < 2; i++)
    sum += from_end(rows[i] + 4, back & 3);
  return sum;
}

KEEP static u128 second_row(u128 (*rows)[4], unsigned column) {
  const u128 *row = rows[1];
  return mul(row[column], 1000);
}
KEEP static u128 from_row(const u128 *row, unsigned column) {
  return mul(row[column], 1000000);
}
KEEP static u128 passes_second_row(u128 (*rows)[4], unsigned column) {
  return from_row(rows[1], column);
}
KEEP static u128 moves_in_other_row(u128 (*rows)[4], u128 x) {
  const u128 *entry = rows[(int)(x & 1) - 2];
  for (int i = 0; i < 2; i++)
    if (x >> i & 1)
      entry++;
  return mul(*entry, 1000000000);
}
KEEP u64 other_rows(u128 x, unsigned column) {
  u128 t[4][4], sum = 0;
  for (int i = 0; i < 16; i++)
    t[i / 4][i % 4] = mul(x, i);
  for (int i = 1; i < 3; i++) {
    u128(*rows)[4] = t + i;
    const u128 *before = rows[-1];
    sum += mul(before[column], 1) + second_row(t + i, column) +
           passes_second_row(t + i, column);
  }
  for (int i = 2; i < 4; i++)
    sum += moves_in_other_row(t + i, x);
  return sum;
}

// Clang gives this type as an array of bytes, which is no row.
KEEP u64 by_bytes(u128 x, unsigned skip) {
  unsigned _BitInt(192) t[8], entry, sum = 0;
  for (int i = 0; i < 8; i++)
    t[i] = mul(x, i);
  for (int i = 0; i < 8; i += 4) {
    memcpy(&entry, (char *)(t + i) + sizeof entry * skip, sizeof entry);
    sum += (u256)entry * 5 % P;
  }
  return sum;
}

KEEP u64 across_rows(u128 x, unsigned row, unsigned skip) {
  unsigned char t[4][24];
  for (int i = 0; i < 6; i++)
    memcpy((char *)t + 16 * i, &(u128){mul(x, i)}, 16);
  memcpy(&x, (char *)(t + 2 * row) + 16 * skip, 16);
  return mul(x, 5);
}

// The call is kept within the table, which is not as short as its two starts.
static u128 product_of_four(const u128 *start, u128 x) {
  for (const u128 *next = start; next < start + 4; next++)
    x = mul(x, *next);
  return x;
}
KEEP u64 walks_in_arm(u128 x) {
  u128 t[5];
  for (int i = 0; i < 5; i++)
    t[i] = mul(x, i);
  const u128 *end = x & 2 ? t + 4 : t + 5;
  return x & 1 ? product_of_four(end - 4, x) : 0;
}

// LLVM unrolls the inner loop, and adds a constant before the first index that
// it takes away before the second.
KEEP u64 from_last_row(u128 x, const unsigned char *digits) {
  static u128 t[3][3];
  for (int i = 0; i < 9; i++)
    t[i / 3][i % 3] = mul(x, i);
  u128(*end)[3] = t + 3, (*first)[3] = end + (-3L + *digits % 2);
  for (u128(*row)[3] = first + 2; row != first;) {
    row--;
    x = mul(x, (*row)[*digits % 3UL]);
  }
  return x;
}

KEEP u64 index_overflows(u128 x) {
  u128 t[8], r = 1;
  for (int i = 0; i < 8; i++)
    t[i] = mul(x, i != 2);
  for (int i = 0, j = INT_MAX - 3; i < 8; i++, j++) {
    u128 entry = t[(long)j - (INT_MAX - 3)];
    if (entry == 0)
      break;
    r = mul(r, entry);
  }
  return r;
}

int starts[4] = {1, 2, 3, INT_MAX - 3};
KEEP u64 overflows_after_exit(u128 x) {
  u128 r = 1;
  for (int i = 0; i < 4; i++) {
    if (mul(x, i != 2) == 0)
      break;
    for (int start = starts[i], j = start; j <= start + 3; j++)
      r = mul(r, j);
  }
  return r;
}

KEEP u64 overflows_in_arm(u128 x) {
  u128 r = 1;
  for (int i = 0; i < 4; i++)
    if (mul(x, i < 2) != 0)
      for (int start = starts[i], j = start; j <= start + 3; j++)
        r = mul(r, j);
  return r;
}

KEEP u64 bound_overflows(u128 x) {
  u128 r = 1;
  for (int start = starts[3], j = start; j <= start + 3; j++) {
    r = mul(r, x);
    if (r == 9)
      break;
  }
  return r;
}

int main(void) {
  assert(last_stride(zero + 1) == 13 * 14 * 15);
  assert(last_row(zero + 3, zero + 4, zero) == 72);
  assert(ends_of_rows(zero + 1, zero + 1) == 7 * (2 + 6));
  assert(other_rows(zero + 1, zero + 3) == 14026026010);
  assert(by_bytes(zero + 1, zero + 3) == 5 * (3 + 7));
  assert(across_rows(zero + 1, zero + 1, zero + 1) == 20);
  assert(walks_in_arm(zero + 1) == 24);
  assert(from_last_row(zero + 2, &(unsigned char){zero + 1}) == 224);
  assert(index_overflows(zero + 3) == 9);
  assert(overflows_after_exit(zero + 3) == 24 * 120);
  assert(overflows_in_arm(zero + 3) == 24 * 120);
  assert(bound_overflows(zero + 3) == 9);
}
