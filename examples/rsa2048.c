// The RSA operation with a 2048-bit modulus known only at run time.
//   in:  base (256) || exponent (256) || modulus (256), big endian
//   out: base^exponent mod modulus (256)
#define BITS 2048
#include "modexp.h"
