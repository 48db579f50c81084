// Scalar multiplication on NIST P-384 (SP 800-186).
//   in:  scalar (48) || x (48) || y (48), big endian
//   out: x (48) || y (48)
#define BITS 384
#define FIELD_P                                                                \
  (((wide)1 << 384) - ((wide)1 << 128) - ((wide)1 << 96) + ((wide)1 << 32) - 1)
#define CURVE_A (-3)
#define CURVE_B                                                                \
  0xb3312fa7e23ee7e4988e056be3f82d19181d9c6efe8141120314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aefuwb
#include "weierstrass.h"
