// The spelling that the others are measured against.
// RUN: %check(CURVE25519 BN254 P192 POWER_OF_TEN)
#include "operations.h"

#include "loop.h"
