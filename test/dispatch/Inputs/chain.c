#include "library.h"

fe chain(fe x, int steps) {
  Pair z = {x, 1};
  for (int i = 0; i < steps; i++)
    z = square(z);
  return (wide)z.re * z.im % P;
}

void *address_of_square(void) { return (void *)square; }
