// Arithmetic modulo the order of the base point.
#pragma once

#include "../../include/modfold.h"
#include "bytes.h"

bool scalar_is_reduced(u256 s);
u256 scalar_from_hash(MODFOLD_SECRET const uint8_t hash[64]);
u256 scalar_multiply_add(MODFOLD_SECRET u256 a, MODFOLD_SECRET u256 b,
                         MODFOLD_SECRET u256 c);
