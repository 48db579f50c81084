// State that an unknown function sees after each round, so that it must be
// canonical. The result is the XOR of all the states.
// RUN: %check(CURVE25519 BRAINPOOL256)
#include "operations.h"
#include "step.h"

static void fold_in(fe digest[2], const fe state[2]) {
  digest[0] ^= state[0];
  digest[1] ^= state[1];
}

static void (*volatile observe)(fe *, const fe *) = fold_in;

void run(uint8_t *out, const uint8_t *in) {
  fe state[2] = {load(in, X), load(in, Y)}, digest[2] = {};
  fe a = load(in, A), b = load(in, B);
  for (int i = 0; i < ROUNDS; i++) {
    step(&state[0], &state[1], choice(in, i) ? a : b);
    observe(digest, state);
  }
  store(out, digest[0], digest[1]);
}
