// Two choices at a time, from a table of structs read by a masked scan.
// RUN: %check(STARK252)
#include "operations.h"
#include "step.h"

typedef struct {
  fe first, second;
} window;

[[gnu::noinline]] static void lookup(window *r, const window table[4],
                                     unsigned index) {
  *r = (window){};
  for (unsigned i = 0; i < 4; i++) {
    fe mask = -(fe)(i == index);
    r->first |= table[i].first & mask;
    r->second |= table[i].second & mask;
  }
}

void run(uint8_t *out, const uint8_t *in) {
  fe x = load(in, X), y = load(in, Y), a = load(in, A), b = load(in, B);
  window table[4] = {{b, b}, {a, b}, {b, a}, {a, a}}, k;
  for (int i = 0; i < ROUNDS; i += 2) {
    lookup(&k, table, choice(in, i) + 2 * choice(in, i + 1));
    step(&x, &y, k.first);
    step(&x, &y, k.second);
  }
  store(out, x, y);
}
