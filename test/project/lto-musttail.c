// A chain of musttail calls runs in constant stack, with LTO as without.
//
// RUN: %modfold %wide -std=c23 -O2 -flto=thin -fuse-ld=lld %s -o %t
// RUN: %t | FileCheck %s
// CHECK: the stack stayed flat

#include <stdio.h>

static char *first, *last;

[[gnu::noinline]] static void note_depth(void) {
  last = __builtin_frame_address(0);
  first = first ? first : last;
}

struct machine;
typedef int operation(struct machine *, unsigned long);
struct machine {
  unsigned __int128 total;
  operation *next;
};

int step(struct machine *m, unsigned long left) {
  if (!left)
    return 0;
  char scratch[16];
  __asm__ volatile("" : : "r"(scratch) : "memory");
  note_depth();
  m->total = m->total * m->total + 3;
  [[clang::musttail]] return m->next(m, left - 1);
}

operation *volatile start = step;

int main(void) {
  struct machine m = {1, start};
  start(&m, 10000);
  puts(first - last < 4096 ? "the stack stayed flat" : "the stack grew");
}
