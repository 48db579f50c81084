// Macros, whose results stay at double width.
// RUN: %check(MERSENNE127)
#include "field.h"

#define add(a, b) (((wide)(a) + (b)) % P)
#define sub(a, b) (((wide)(a) + P - (b)) % P)
#define mul(a, b) ((wide)(a) * (b) % P)

#include "loop.h"
