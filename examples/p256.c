// Scalar multiplication on NIST P-256 (SP 800-186).
//   in:  scalar (32) || x (32) || y (32), big endian
//   out: x (32) || y (32)
#define BITS 256
#define FIELD_P                                                                \
  0xffffffff00000001000000000000000000000000ffffffffffffffffffffffffuwb
#define CURVE_A (-3)
#define CURVE_B                                                                \
  0x5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604buwb
#include "weierstrass.h"
