// Arithmetic modulo the order of the base point.
#pragma once

#include "bytes.h"

bool scalar_is_reduced(u256 s);
u256 scalar_from_hash(const uint8_t hash[64]);
u256 scalar_multiply_add(u256 a, u256 b, u256 c);
