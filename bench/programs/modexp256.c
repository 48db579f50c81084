// Modular exponentiation with a 256-bit base, exponent and run-time modulus.
#define BITS 256
#include "../../examples/modexp.h"
