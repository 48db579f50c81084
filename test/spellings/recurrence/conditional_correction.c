// Sums and differences corrected by a comparison.
// RUN: %check(SECP256K1 POWER_OF_THREE)
#include "corrections.h"

#include "loop.h"
