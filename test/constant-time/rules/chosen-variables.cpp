// A secret may choose among local variables in a function's last statement, or
// through pointers, or after a constructor that Clang calls by its alias.
//
// RUN: %modfold -std=c++20 -O0 %s -o %t && valgrind -q --error-exitcode=1 %t
// RUN: %modfold -std=c++20 -O2 %s -o %t && valgrind -q --error-exitcode=1 %t

#include <cassert>
#include <valgrind/memcheck.h>

using fe = unsigned _BitInt(128);
using wide = unsigned _BitInt(256);
constexpr fe P = (wide(1) << 127) - 1;
static fe mul(fe a, fe b) { return wide(a) * b % P; }

struct Point {
  fe x, y, z;
};
[[gnu::noinline]] static fe product(const Point *p) {
  return mul(mul(p->x, p->y), p->z);
}

fe last(fe x, unsigned key) {
  Point a{x, 2, 3}, b{x, 5, 7};
  if (key & 1)
    a = b;
  return product(&a);
}

struct Product {
  fe value;
  Product(fe a, fe b);
};
Product::Product(fe a, fe b) : value(mul(a, b)) {}

fe constructed(fe x, unsigned key) {
  fe r = 1;
  for (int i = 3; i >= 0; i--) {
    r = mul(r, r);
    if (key >> i & 1)
      r = Product(r, x).value;
  }
  return r;
}

fe exchanged(fe x, unsigned key) {
  fe a = 1, b = x, *low = &a, *high = &b;
  for (int i = 0; i < 4; i++) {
    if (key >> i & 1) {
      fe *other = low;
      low = high;
      high = other;
    }
    *high = mul(*low, *high);
  }
  return a + b;
}

fe indexed(fe x, unsigned key) {
  fe a = 1, b = x;
  fe *r[] = {&a, &b};
  for (int i = 3; i >= 0; i--) {
    unsigned bit = key >> i & 1;
    *r[1 - bit] = mul(a, b);
    *r[bit] = mul(*r[bit], *r[bit]);
  }
  return a;
}

// The table's own address is data, and its digit is still scanned.
struct Table {
  fe entries[4];
};
Table table = {{2, 3, 5, 7}}, *tables[64] = {&table};
volatile int which;
fe behind_pointer(fe x, unsigned key) {
  return mul(x, tables[which]->entries[key & 3]);
}

static fe run(fe (*volatile f)(fe, unsigned)) {
  unsigned key = 11;
  VALGRIND_MAKE_MEM_UNDEFINED(&key, sizeof key);
  fe r = f(3, key);
  VALGRIND_MAKE_MEM_DEFINED(&r, sizeof r);
  return r;
}

int main() {
  assert(run(last) == 105);
  assert(run(behind_pointer) == 21);
  assert(run(constructed) == 177147);
  assert(run(exchanged) == 81 + 27);
  assert(run(indexed) == 177147);
}
