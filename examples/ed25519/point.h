// The curve -x^2 + y^2 = 1 + d x^2 y^2, with the base point B.
#pragma once

#include "../../include/modfold.h"
#include "bytes.h"
#include "field.h"

// The point (x / z, y / z), where t = x y / z.
typedef struct {
  fe x, y, z, t;
} point;

void point_encode(MODFOLD_SECRET uint8_t bytes[32],
                  MODFOLD_SECRET const point *p);
bool point_decode(point *p, const uint8_t bytes[32]);

// These take scalars below 2^255. The first gives s B, in constant time.
void point_multiply_base(MODFOLD_SECRET point *out, MODFOLD_SECRET u256 s);
// s B - k A, in a time that depends on the scalars.
void point_combine(point *out, u256 s, u256 k, const point *a);
