// Structs behind pointers, copied whole, with a counter between their fields.
// RUN: %check(BRAINPOOL256)
#include "operations.h"
#include "step.h"

#include <string.h>

typedef struct {
  fe x;
  int round;
  fe y;
} record;

[[gnu::noinline]] static void advance(record *next, const record *last, fe k) {
  *next = *last;
  step(&next->x, &next->y, k);
  next->round++;
}

void run(uint8_t *out, const uint8_t *in) {
  fe a = load(in, A), b = load(in, B);
  record state = {load(in, X), 0, load(in, Y)}, next;
  while (state.round < ROUNDS) {
    advance(&next, &state, choice(in, state.round) ? a : b);
    memcpy(&state, &next, sizeof state);
  }
  store(out, state.x, state.y);
}
