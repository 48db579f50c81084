// A struct passed to and returned from a function that is not inlined.
// RUN: %check(P192)
#include "operations.h"
#include "step.h"

typedef struct {
  fe x, y;
} pair;

[[gnu::noinline]] static pair advance(pair state, fe k) {
  step(&state.x, &state.y, k);
  return state;
}

void run(uint8_t *out, const uint8_t *in) {
  fe a = load(in, A), b = load(in, B);
  pair state = {load(in, X), load(in, Y)};
  for (int i = 0; i < ROUNDS; i++)
    state = advance(state, choice(in, i) ? a : b);
  store(out, state.x, state.y);
}
