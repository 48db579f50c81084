// A chained ?: on values already computed, or one with a product in an arm, has
// no branch.
//
// RUN: %modfold %wide -std=c23 -O2 %s -o %t
// RUN: valgrind -q %t

#include <stdio.h>
#include <valgrind/memcheck.h>
typedef unsigned _BitInt(256) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;
[[gnu::noinline]] fe chained(fe a, fe b, fe c) {
  return a < b ? b : a > c ? c : a;
}
[[gnu::noinline]] fe twice(fe a, fe b, fe c) {
  wide s = (wide)a + b;
  return s >= 2 * (wide)P ? s - 2 * (wide)P : s >= P ? s - P : s;
}
[[gnu::noinline]] fe product(fe a, fe b, fe c) { return c & 1 ? a * b : a; }
[[gnu::noinline]] fe control(fe a, fe b, fe c) {
  fe t = a > c ? c : a;
  return a < b ? b : t;
}
fe x[4] = {5, 3, 9};
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(x, sizeof x);
#define TRY(f)                                                                 \
  {                                                                            \
    int e = VALGRIND_COUNT_ERRORS;                                             \
    x[3] = f(x[0], x[1], x[2]);                                                \
    printf(#f ": %s\n", VALGRIND_COUNT_ERRORS != e ? "BRANCHES" : "clean");    \
  }
  TRY(chained);
  TRY(twice);
  TRY(product);
  TRY(control);
  return VALGRIND_COUNT_ERRORS != 0;
}
