// The BLS12-381 tower, as a pairing library exports it:
// Fp2 = Fp[i] / (i^2 + 1), Fp6 = Fp2[v] / (v^3 - 1 - i), Fp12 = Fp6[w] / (w^2 -
// v). Results may alias arguments.
#pragma once

#include "../../include/modfold.h"

typedef unsigned _BitInt(381) fp;
typedef struct {
  MODFOLD_SECRET fp re, im;
} fp2;
typedef struct {
  fp2 c[3];
} fp6;
typedef struct {
  fp6 c[2];
} fp12;

static constexpr fp P =
    0x1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaabuwb;

void fp2_add(fp2 *r, const fp2 *a, const fp2 *b);
void fp2_sub(fp2 *r, const fp2 *a, const fp2 *b);
void fp2_mul(fp2 *r, const fp2 *a, const fp2 *b);
void fp6_add(fp6 *r, const fp6 *a, const fp6 *b);
void fp6_sub(fp6 *r, const fp6 *a, const fp6 *b);
void fp6_mul(fp6 *r, const fp6 *a, const fp6 *b);
void fp12_mul(fp12 *r, const fp12 *a, const fp12 *b);
void fp12_sqr(fp12 *r, const fp12 *a);
