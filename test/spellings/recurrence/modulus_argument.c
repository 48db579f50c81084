// A constant modulus passed as an argument.
// RUN: %check(P224)
#include "modulus_argument.h"

void run(uint8_t *out, const uint8_t *in) { iterate(out, in, P); }
