// The RSA operation with a 95-bit modulus known only at run time.
//   in:  base (12) || exponent (12) || modulus (12), big endian
//   out: base^exponent mod modulus (12)
#define BITS 95
#include "modexp.h"
