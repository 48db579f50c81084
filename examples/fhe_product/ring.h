// Z_q[X] / (X^n + 1) for a prime q < 2^62 that is chosen at run time.
#pragma once
#include "../../include/modfold.h"
#include <stddef.h>
#include <stdint.h>

typedef struct {
  MODFOLD_PUBLIC size_t n;
  MODFOLD_PUBLIC uint64_t q, n_inverse;
  // Powers of psi, in bit-reversed order.
  MODFOLD_PUBLIC uint64_t *roots, *inverse_roots;
} ring;

// n is a power of two, at least 2, and psi is a primitive 2n-th root of unity.
void ring_init(ring *r, size_t n, uint64_t q, uint64_t psi);
void ring_free(ring *r);

// a = a b; overwrites b. Coefficients may be any words.
void ring_multiply(const ring *r, MODFOLD_SECRET uint64_t *a,
                   MODFOLD_SECRET uint64_t *b);
