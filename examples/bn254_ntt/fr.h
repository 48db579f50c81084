// The BN254 scalar field, and a transform on the caller's memory.
#pragma once
#include "../../include/modfold.h"
#include <stddef.h>

typedef unsigned _BitInt(256) fr;
typedef unsigned _BitInt(512) wide;

static constexpr fr R =
    0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001uwb;

static inline fr add(fr a, fr b) { return ((wide)a + b) % R; }
static inline fr sub(fr a, fr b) { return ((wide)a + R - b) % R; }
static inline fr mul(fr a, fr b) { return (wide)a * b % R; }

// table[i] = w^i for i < n.
void powers(fr *table, size_t n, fr w);

// Takes its input in bit-reversed order, and the first n / 2 powers of an n-th
// root of unity.
void ntt(MODFOLD_SECRET fr *a, size_t n, const fr *twiddles);
