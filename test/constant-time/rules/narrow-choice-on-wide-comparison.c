// A choice between narrow integers is masked if its condition compares wide
// values. That must hold too where an arm is more than SimplifyCFG cares to
// speculate.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <valgrind/memcheck.h>
typedef unsigned _BitInt(256) fe;
[[gnu::noinline]] int compare(fe x, fe y) { return x < y ? -1 : x > y ? 1 : 0; }
fe x[2] = {5, 3};
volatile int result;
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(x, sizeof x);
  result = compare(x[0], x[1]);
}
