// Signed integers, made non-negative by a second remainder.
// RUN: %check(POLY1305 BRAINPOOL256)
#include "field.h"

typedef _BitInt(2 * BITS + 1) integer;

static integer mod(integer x) { return ((x % P) + P) % P; }
static integer add(integer a, integer b) { return mod(a + b); }
static integer sub(integer a, integer b) { return mod(a - b); }
static integer mul(integer a, integer b) { return mod(a * b); }

#include "loop.h"
