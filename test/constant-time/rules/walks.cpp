// Pointers and counters that walk through a table from a secret entry, the
// standard library's spellings of loops and choices, and memcmp.
//
// RUN: %modfold -std=c++20 -O0 %s -lstdc++ -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c++20 -O1 %s -lstdc++ -o %t && valgrind -q --error-exitcode=1 %t

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>
#include <span>
#include <valgrind/memcheck.h>

using fe = unsigned _BitInt(128);
using wide = unsigned _BitInt(256);
constexpr fe P = (wide(1) << 127) - 1;
static fe mul(fe a, fe b) { return wide(a) * b % P; }

// Entry i is x times i + 1.
template <int N> static void fill(fe (&t)[N], fe x) {
  for (int i = 0; i < N; i++)
    t[i] = mul(x, i + 1);
}

fe row(fe x, unsigned key) {
  fe t[4][3], r = 1;
  for (int i = 0; i < 12; i++)
    t[i / 3][i % 3] = mul(x, i + 1);
  const fe *next = t[key & 3];
  for (int i = 0; i < 3; i++)
    r = mul(r, *next++);
  return r;
}

fe backwards(fe x, unsigned key) {
  fe t[16], r = 0;
  fill(t, x);
  const fe *next = t + (key & 7) + 5;
  for (int i = 0; i < 5; i++)
    r = mul(r, 2) + *--next;
  return r;
}

fe counted(fe x, unsigned key) {
  fe t[16], r = 1;
  fill(t, x);
  int digit = key & 7;
  for (int i = 2 * digit; i < 2 * digit + 2; i++)
    r = mul(r, t[i]);
  return r;
}

fe offset(fe x, unsigned key) {
  fe t[16], r = 1;
  fill(t, x);
  const fe *pair = t + 2 * (key & 7);
  for (int i = 0; i < 2; i++)
    r = mul(r, pair[i]);
  return r;
}

fe bytewise(fe x, unsigned key) {
  fe t[16], r;
  fill(t, x);
  auto *from = reinterpret_cast<const unsigned char *>(&t[key & 15]);
  for (unsigned i = 0; i < sizeof r; i++)
    reinterpret_cast<unsigned char *>(&r)[i] = from[i];
  return mul(r, x);
}

fe spanned(fe x, unsigned key) {
  fe t[16];
  fill(t, x);
  return mul(std::span<const fe, 16>(t)[key & 15], x);
}

fe swapped(fe x, unsigned key) {
  std::array<fe, 3> a{x, 2, 3}, b{x, 5, 7};
  if (key & 1)
    a.swap(b);
  if (key & 2)
    for (fe &each : a)
      each = mul(each, 2);
  return mul(mul(a[0], a[1]), a[2]);
}

fe least(fe x, unsigned key) { return std::min(mul(x, key), mul(x, 10)); }

fe compared(fe x, unsigned key) {
  fe a = mul(x, key), b = mul(x, 10);
  int order = memcmp(&a, &b, sizeof a);
  return (order > 0) + 2 * (order >= 0);
}

fe ordered(fe x, unsigned key) {
  fe a = mul(x, key), b = mul(x, 10);
  auto [low, high] = std::minmax(a, b);
  return mul(low, 100) + high;
}

fe exchanged(fe x, unsigned key) {
  fe a = x, b = 2, *first = &a, *second = &b;
  if (key & 1)
    std::swap(first, second);
  *first = mul(*first, *first);
  return a + b;
}

static unsigned small_mul(unsigned a, unsigned b) { return a * b % 3329; }
unsigned (*operation)(unsigned, unsigned) = small_mul;
fe indirect(fe, unsigned key) {
  unsigned x = operation(key, 300);
  if (x > 1664)
    x = 3329 - x;
  return x;
}

fe remembered(fe x, unsigned key) {
  fe t[16];
  fill(t, x);
  const fe *chosen = t;
  for (unsigned i = 1; i < 16; i++)
    if (i == key)
      chosen = &t[i];
  return mul(*chosen, x);
}

fe advanced(fe x, unsigned key) {
  fe t[8], sum = 0;
  fill(t, x);
  const fe *next = t + 7;
  for (int i = 0; i < 4; i++) {
    if (key >> i & 1)
      next--;
    sum += mul(*next, 1 << i);
  }
  return sum;
}

fe nearest(fe x, unsigned key) {
  struct {
    fe value, gap;
  } t[4], *best = nullptr;
  for (unsigned i = 0; i < 4; i++)
    t[i] = {mul(x, i), mul(x, key / 4 ^ i)};
  for (auto &each : t)
    if (!best || each.gap < best->gap)
      best = &each;
  best->value = mul(best->value, x);
  return t[0].value + t[1].value + t[2].value + t[3].value;
}

static unsigned run(fe (*volatile f)(fe, unsigned), unsigned key) {
  VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  fe r = f(3, key);
  VALGRIND_MAKE_MEM_DEFINED(&r, sizeof r);
  return r;
}

int main() {
  for (unsigned key = 0; key < 16; key++) {
    unsigned r = 3 * (key & 3), d = key & 7, x = key * 300 % 3329;
    assert(run(row, key) == 27 * (r + 1) * (r + 2) * (r + 3));
    assert(run(backwards, key) == 3 * (31 * d + 129));
    assert(run(counted, key) == 9 * (2 * d + 1) * (2 * d + 2));
    assert(run(offset, key) == 9 * (2 * d + 1) * (2 * d + 2));
    assert(run(bytewise, key) == 9 * (key + 1));
    assert(run(spanned, key) == 9 * (key + 1));
    assert(run(swapped, key) == (key & 1 ? 105u : 18u) * (key & 2 ? 8 : 1));
    assert(run(least, key) == 3 * std::min(key, 10u));
    assert(run(compared, key) == (key < 10 ? 0u : key == 10 ? 2u : 3u));
#ifdef __OPTIMIZE__
    assert(run(ordered, key) ==
           300 * std::min(key, 10u) + 3 * std::max(key, 10u));
#endif
    assert(run(remembered, key) == 9 * (key + 1));
    unsigned sum = 0;
    for (int i = 0; i < 4; i++)
      sum += 3 * (8 - __builtin_popcount(key % (2 << i))) << i;
    assert(run(advanced, key) == sum);
    assert(run(nearest, key) == 18 + 6 * (key / 4));
    assert(run(exchanged, key) == (key & 1 ? 7u : 11u));
    assert(run(indirect, key) == std::min(x, 3329 - x));
  }
}
