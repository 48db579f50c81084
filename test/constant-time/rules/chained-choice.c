// A chained ?: of wide values loses its branches if the helpers in its arms are
// inlined, although SimplifyCFG has made a switch of the chain by then.
//
// RUN: %modfold -std=c23 -O2 %s -o %t
// RUN: valgrind -q --error-exitcode=1 %t

#include <valgrind/memcheck.h>
typedef unsigned _BitInt(256) fe;
static fe add(fe a, fe b) { return a + b; }
static fe sub(fe a, fe b) { return a - b; }
[[gnu::noinline]] fe step(fe a, fe b, unsigned digit) {
  return digit == 0   ? add(a, b)
         : digit == 1 ? sub(a, b)
         : digit == 2 ? sub(b, a)
                      : a;
}
fe x[4] = {5, 3, 1};
int main(void) {
  VALGRIND_MAKE_MEM_UNDEFINED(x, sizeof x);
  x[3] = step(x[0], x[1], x[2]);
}
