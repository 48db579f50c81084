// Corrected sums, whose inputs are known to be reduced only by a range check.
// RUN: %check(BRAINPOOL256)
#include "corrections.h"
#include "step.h"

// Other files may call this with any values.
void iterate(uint8_t *out, const uint8_t *in, fe x, fe y, fe a, fe b) {
  if (x >= P || y >= P || a >= P || b >= P)
    return;
  for (int i = 0; i < ROUNDS; i++)
    step(&x, &y, choice(in, i) ? a : b);
  store(out, x, y);
}

void run(uint8_t *out, const uint8_t *in) {
  typeof(iterate) *volatile unknown = iterate;
  unknown(out, in, load(in, X), load(in, Y), load(in, A), load(in, B));
}
