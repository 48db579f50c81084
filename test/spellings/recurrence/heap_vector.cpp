// A std::vector whose length is known only at run time, and an array from new.
// RUN: %check(BN254)
#include "operations.h"
#include "step.h"

#include <memory>
#include <vector>

static volatile int rounds = ROUNDS;

extern "C" void run(uint8_t *out, const uint8_t *in) {
  fe a = load(in, A), b = load(in, B);
  int last = rounds;
  std::unique_ptr<fe[]> x(new fe[last + 1]);
  std::vector<fe> y(last + 1);
  x[0] = load(in, X);
  y[0] = load(in, Y);
  for (int i = 0; i < last; i++) {
    x[i + 1] = x[i];
    y[i + 1] = add(y[i + 1], y[i]);
    step(&x[i + 1], &y[i + 1], choice(in, i) ? a : b);
  }
  store(out, x[last], y[last]);
}
