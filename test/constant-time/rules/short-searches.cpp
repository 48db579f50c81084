// A short loop of fixed length runs to its end, if a field value would leave
// it early.
//
// DEFINE: %{run} = -std=c++20 %s -lstdc++ -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -O0 %{run}
// RUN: %modfold -O2 %{run}
// RUN: %modfold -Oz %{run}

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <valgrind/memcheck.h>

using fe = unsigned _BitInt(128);
using wide = unsigned _BitInt(256);
constexpr fe P = (wide(1) << 127) - 1;
static fe mul(fe a, fe b) { return wide(a) * b % P; }

// Each entry is a bit of the key, times three.
static std::array<fe, 4> spread(unsigned key) {
  std::array<fe, 4> t;
  for (int i = 0; i < 4; i++)
    t[i] = mul(key >> i & 1, 3);
  return t;
}

unsigned equal(unsigned key) { return spread(key) == spread(6); }

[[gnu::noinline]] static int order(const fe *a, const fe *b) {
  for (int i = 3; i >= 0; i--) {
    if (a[i] < b[i])
      return 0;
    if (a[i] > b[i])
      return 2;
  }
  return 1;
}
unsigned ordered(unsigned key) {
  fe a[4], b[4];
  for (int i = 0; i < 4; i++)
    a[i] = mul(key >> i & 1, 3), b[i] = mul(9 >> i & 1, 3);
  return order(a, b);
}

unsigned nested(unsigned key) {
  fe t[2][2];
  for (int i = 0; i < 4; i++)
    t[i / 2][i % 2] = mul(key >> i & 1, 3);
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      if (t[i][j] != 0)
        return 2 * i + j;
  return 32;
}

unsigned degree(unsigned key) {
  fe t[4];
  for (int i = 0; i < 4; i++)
    t[i] = mul(key >> i & 1, 3);
  int top = 3;
  while (top >= 0 && t[top] == 0)
    top--;
  return top + 1;
}

// What the loop writes after the exit must have no effect.
unsigned cleared(unsigned key) {
  unsigned t[8], sum = 0;
  for (int i = 0; i < 8; i++)
    t[i] = (key & 15) * (key >> 4 | i + 1) % 3329;
  for (int i = 0; i < 8; i++) {
    if (t[i] > 20)
      break;
    t[i] = 0;
  }
  for (int i = 0; i < 8; i++)
    sum += t[i];
  return sum;
}

static unsigned run(unsigned (*volatile f)(unsigned), unsigned key) {
  VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  unsigned r = f(key);
  VALGRIND_MAKE_MEM_DEFINED(&r, sizeof r);
  return r;
}

int main() {
  for (unsigned key = 0; key < 16; key++) {
    unsigned small = key ? std::min(8u, 20 / key) : 8;
    assert(run(equal, key) == (key == 6));
    assert(run(ordered, key) == unsigned((key >= 9) + (key > 9)));
    assert(run(nested, key) == unsigned(std::countr_zero(key)));
    assert(run(degree, key) == unsigned(std::bit_width(key)));
    assert(run(cleared, key) == key * (36 - small * (small + 1) / 2));
  }
}
