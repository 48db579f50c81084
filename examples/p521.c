// Scalar multiplication on NIST P-521 (SP 800-186).
//   in:  scalar (66) || x (66) || y (66), big endian
//   out: x (66) || y (66)
#define BITS 521
#define FIELD_P (((wide)1 << 521) - 1)
#define CURVE_A (-3)
#define CURVE_B                                                                \
  0x51953eb9618e1c9a1f929a21a0b68540eea2da725b99b315f3b8b489918ef109e156193951ec7e937b1652c0bd3bb1bf073573df883d2c34f1ef451fd46b503f00uwb
#include "weierstrass.h"
