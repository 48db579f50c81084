// The CSIDH-512 key exchange (Castryck, Lange, Martindale, Panny and Renes,
// 2018). The group action is variable-time by design: how many isogenies it
// computes depends on the private key. Only the field arithmetic below it is
// constant-time, so this is a benchmark and no way to keep a secret.
#ifndef CSIDH_H
#define CSIDH_H

#include <stdint.h>

enum { CSIDH_PRIMES = 74, CSIDH_MAX_EXPONENT = 5, CSIDH_BYTES = 64 };

// The signed number of isogenies of each prime degree.
typedef struct {
  int8_t exponents[CSIDH_PRIMES];
} csidh_private;

// The A of y^2 = x^3 + Ax^2 + x, little endian. Zero is the starting curve.
typedef struct {
  uint8_t bytes[CSIDH_BYTES];
} csidh_curve;

// Whether a curve from the other side is safe to act on: supersingular.
bool csidh_validate(const csidh_curve *curve);

// Gives a public key from the starting curve, and the shared secret from the
// other side's public key.
void csidh_act(csidh_curve *out, const csidh_curve *in,
               const csidh_private *key);

#endif
