// Remainders that are spelt with a quotient, as x - x / P * P.
// RUN: %check(CURVE25519 POWER_OF_THREE)
#include "field.h"

static fe rest(wide x) { return x - x / P * P; }
static fe add(fe a, fe b) { return rest((wide)a + b); }
static fe sub(fe a, fe b) { return rest((wide)a + P - b); }
static fe mul(fe a, fe b) { return rest((wide)a * b); }

#include "loop.h"
