// A repair assumes no more of a pointer, a variable or the processor than the
// source does.
//
// RUN: %modfold -std=gnu23 -O0 %s -o %t && %t
// RUN: %modfold -std=gnu23 -O2 %s -o %t && %t

#include "Inputs/common.h"
#include <stdlib.h>

// A pointer to a row may go on to the next row.
static const u128 rows[8][2] = {{1, 2},  {3, 4},   {5, 6},   {7, 8},
                                {9, 10}, {11, 12}, {13, 14}, {15, 16}};

KEEP u64 from_window(u64 x, u64 j, unsigned k) {
  const u128(*window)[2] = &rows[4 * j];
  return x * window[k][0] % P;
}

KEEP u64 window_in_arm(u64 x, unsigned j) {
  const u128(*window)[2] = rows + j;
  for (int k = 0; k < 3; k++) {
    x = (u128)x * x % P;
    if (x & 1)
      x = x * window[k][0] % P;
  }
  return x;
}

// No processor in use has both of these features.
[[gnu::target("xop,tbm,avx512f")]] static u64 special(u64 a, u64 b) {
  return (u128)(a & (a + 1)) * b % P;
}
static u64 plain(u64 a, u64 b) { return (u128)(a & (a + 1)) * b % P; }
int is_special;
KEEP u64 by_processor(u64 a, u64 b) {
  return is_special ? special(a, b) : plain(a, b);
}

// LLVM starts the lifetime of `pair` in each arm.
static u64 square(u64 x) { return (u128)x * x % P; }
KEEP static u64 fold(const u64 *v, int n) {
  u64 s = 0;
  for (int i = 0; i < n; i++)
    s = ((u128)s * s + v[i]) % P;
  return s;
}
static inline u64 fill(u64 x, int n, u64 (*step)(u64)) {
  bool is_odd = false;
  if (x & 1) {
    x = step(x);
    is_odd = true;
  }
  u64 pair[2];
  if (is_odd) {
    pair[0] = step(x);
    pair[1] = 1;
  } else {
    memset(pair, 0, sizeof pair);
  }
  return fold(pair, n);
}
KEEP u64 born_in_arms(u64 x, int n) { return fill(square(x), n, square); }

// `best` is read after its arm, through a pointer.
static void point(const u128 **p, const u128 *to) { *p = to; }
KEEP u64 captured(u64 x, unsigned mask) {
  u128 one = 1, best = 0;
  const u128 *p = &one;
  for (int i = 0; i < 4; i++) {
    x = (u128)x * x % P;
    if (x & mask) {
      best = x;
      point(&p, &best);
    }
  }
  return *p * 3 % P;
}

typedef u64 pair __attribute__((vector_size(16)));
KEEP u64 if_aligned(const void *p, bool is_aligned, pair key) {
  pair v;
  if (is_aligned)
    v = *(const pair *)p;
  else
    memcpy(&v, p, sizeof v);
  v ^= key;
  return (u128)v[0] * v[1] % P;
}

// A callee need not touch all that it may, nor anything if its pointer is null.
KEEP static u64 one_or_two(const u64 *p, bool both) {
  return both ? p[0] + p[1] : p[0];
}
KEEP u64 last_element(u64 x, unsigned i) {
  u64 words[4] = {x, 20, 30, 40};
  x = square(x);
  if (x & 1)
    x = (u128)x * one_or_two(words + i, i < 3) % P;
  return x;
}
KEEP static u128 scale(u128 x, const u128 *factor) {
  return x * (factor ? *factor : 2) % P;
}
KEEP u64 optional(u128 x, unsigned key, const u128 *factor) {
  for (int i = 0; i < 8; i++)
    if (key >> i & 1)
      x = scale(x, factor);
  return x;
}

// A function for another processor stays behind its pointer.
static u128 portable(u128 x) { return x * x % P; }
[[gnu::target("avx512f"), gnu::always_inline]] static inline u128
tuned(u128 x) {
  asm("vpxord %%zmm16, %%zmm16, %%zmm16" ::: "xmm16");
  return x * x % P;
}
KEEP u64 dispatched(u128 x, unsigned level) {
  static u128 (*const versions[])(u128) = {portable, tuned};
  return versions[level & 1](x);
}

// memcmp may span the rows of an array.
KEEP bool has_rows(u128 x, unsigned row) {
  unsigned char bytes[4][16];
  u128 wanted[2] = {x * 2 % P, x * 3 % P};
  for (int i = 0; i < 4; i++)
    memcpy(bytes[i], &(u128){x * (i + 1) % P}, 16);
  return square(x) > 5 && !memcmp(bytes + row, wanted, sizeof wanted);
}

// So may a pointer to bytes.
KEEP unsigned two_rows(u128 x, unsigned row) {
  unsigned char bytes[4][16];
  unsigned sum = 0;
  for (int i = 0; i < 4; i++)
    memcpy(bytes[i], &(u128){x * (i + 1) % P}, 16);
  if (square(x) > 5) {
    const unsigned char *next = (const unsigned char *)(bytes + row);
    for (int i = 0; i < 32; i++)
      sum += *next++;
  }
  return sum;
}

// Or start at an entry, and go on through the whole table.
KEEP u64 past_row(u128 x, unsigned row, unsigned column, int more) {
  u128 table[4][3];
  for (int i = 0; i < 12; i++)
    table[i / 3][i % 3] = x * (i + 1) % P;
  const u128 *entry = (const u128 *)(table + row) + column;
  const unsigned char *bytes = (const unsigned char *)&table[row][column];
  u64 sum = entry[more] * x % P;
  if (square(x) > 5)
    sum += 1000 * bytes[16 * more];
  return sum;
}

// A frame does not grow by its helpers' buffers.
static int with_buffer(int n) {
  volatile char line[1 << 16];
  line[n] = 1;
  return line[n];
}
KEEP u64 recursive(u64 x, int depth) {
  if (!depth)
    return with_buffer(zero) + with_buffer(zero + 1);
  if (square(x) == 7)
    abort();
  return recursive(x, depth - 1);
}

#ifdef __OPTIMIZE__
// A function that must be inlined leaves the wiping to its caller.
[[gnu::always_inline]] static inline u64 wiping_step(u64 x, int constant) {
  u64 result = (u128)x * x % P;
  explicit_bzero(&x, sizeof x);
  asm volatile("" ::"i"(constant));
  return result;
}
KEEP u64 two_steps(u64 x) { return wiping_step(wiping_step(x, 1), 2); }
#endif

int main(void) {
  assert(dispatched(zero + 3, zero) == 9);
  assert(two_rows(zero + 3, zero + 1) == 15);
  for (int more = zero - 5; more <= 6; more++)
    assert(past_row(zero + 3, zero + 1, zero + 2, more) == 3009U * (6 + more));
  assert(has_rows(zero + 3, zero + 1) && !has_rows(zero + 3, zero + 2));
  assert(recursive(zero + 3, zero + 200) == 2);
  assert(last_element(zero + 1, zero + 3) == 40);
  assert(optional(3, zero + 5, zero ? rows[0] : nullptr) == 12);
  alignas(16) static char bytes[32] = {0, 2, [9] = 4};
  assert(from_window(1, zero + 1, zero + 2) == 13);
  assert(window_in_arm(3, zero + 1) == 93002175);
  assert(by_processor(zero + 11, zero + 5) == 40);
  assert(born_in_arms(2, zero + 2) == 0);
  assert(born_in_arms(3, zero + 2) == 43046722);
  assert(captured(2, zero + 4) == 12);
  assert(if_aligned(bytes + zero + 1, zero, (pair){1, 2}) == 18);
}
